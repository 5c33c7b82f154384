/** What proving a story adds to a slow suite. */
import { report } from './measure';
import { BenchProject, storiesPrd } from './project';

const STORIES = 3;
const SLOW_FILES = 20;

const SLOW_TEST = `import { test } from 'node:test';
test('takes a second', () => new Promise((done) => setTimeout(done, 1000)));
`;

const AGENT = `cat > /dev/null; n=\${RALPH_STORY_ID#US-}
echo "export const times = (a) => a * $n;" > src/times$n.mjs
echo "import assert from 'node:assert'; import { test } from 'node:test';
import { times } from '../src/times$n.mjs';
test('multiplies by $n', () => {
  assert.equal(times(2), 2 * $n);
});" > test/times$n.test.mjs`;

export async function proof(): Promise<void> {
  const slowTests = Array.from({ length: SLOW_FILES }, (_, index) => [
    `test/slow${index}.test.mjs`,
    SLOW_TEST,
  ]);
  const seconds = new Map<string, number>();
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
    const events = project.events();
    const done = events.filter((event) => event.type === 'storyDone');
    const first = events.find(({ type }) => type === 'attemptStarted');
    if (policy === 'report' && done.some((event) => event.proof !== 'proven'))
      throw new Error('A story is not proven.');
    seconds.set(
      policy,
      (Date.parse(done.at(-1)?.time ?? '') - Date.parse(first?.time ?? '')) / 1000 / STORIES,
    );
    project.remove();
  }
  const [off = 0, proven = 0] = seconds.values();
  report(`A proven story ${proven.toFixed(1)} s / with proof off ${off.toFixed(1)} s`, proven / off, '×', {
    atMost: 1.3,
  });
}
