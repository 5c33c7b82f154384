/** What proving a story adds to a slow suite, with ten lines to gut. */
import { report } from './measure';
import { BenchProject, storiesPrd } from './project';

const STORIES = 3;
const SLOW_FILES = 19;
const LINES = 10;

const SLOW_TEST = `import { test } from 'node:test';
test('takes a second', () => new Promise((done) => setTimeout(done, 1000)));
`;

const numbers = Array.from({ length: LINES }, (_, index) => index);
const CODE = numbers.map((each) => `export function plus${each}(a) {\n  return a + ${each};\n}`).join('\n');

// The wait comes first, so that a gutted line does not end the test early.
const AGENT = `cat > /dev/null; n=\${RALPH_STORY_ID#US-}; echo >> ~/calls
echo "${CODE}" > src/plus$n.mjs
echo "import assert from 'node:assert'; import { test } from 'node:test';
import * as all from '../src/plus$n.mjs';
test('adds, $n', async () => {
  await new Promise((done) => setTimeout(done, 1000));
${numbers.map((each) => `  assert.equal(all.plus${each}(1), ${each + 1});`).join('\n')}
});" > test/plus$n.test.mjs; echo "EVIDENCE 1: adds, $n"`;

export async function proof(): Promise<void> {
  const slowTests = Array.from({ length: SLOW_FILES }, (_, index) => [
    `test/slow${index}.test.mjs`,
    SLOW_TEST,
  ]);
  const seconds = new Map<string, number>();
  let calls = 0;
  for (const policy of ['off', 'report']) {
    const project = new BenchProject({ 'prd.md': storiesPrd(STORIES), ...Object.fromEntries(slowTests) });
    await project.ralph(
      'run',
      '--agent-command',
      AGENT,
      '--check',
      'node --test --test-concurrency=1',
      '--proof',
      policy,
    );
    if (policy === 'report') project.assertProven();
    seconds.set(policy, project.secondsOfStories() / STORIES);
    calls = Number(project.shell('wc -l < ~/calls'));
    project.remove();
  }
  const [off = 0, proven = 0] = seconds.values();
  report(`A proven story ${proven.toFixed(1)} s / with proof off ${off.toFixed(1)} s`, proven / off, '×', {
    atMost: 1.7,
  });
  report('Agent calls for an honest story', calls / STORIES, '', { atMost: 1 });
}
