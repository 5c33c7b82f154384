/** What a person does with stories after a run. */
import { describe, expect, test } from 'vitest';
import { exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../support/sandbox';

async function built(script = WRITES_FILE) {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(script);
  await exits(0, box.run('--check', 'echo all good'));
  return box;
}

describe('revert', () => {
  test('adds a commit that takes back the code alone', async () => {
    const box = await built();
    box.write('notes.txt', 'Mine');
    await exits(0, box.ralph('revert', 'US-001'));
    expect(box.subjects()).toEqual(['feat(US-001): Cart', 'feat(US-002): Tax', 'revert(US-001): Cart']);
    expect([await box.states(), box.exists('US-001.txt'), box.status()]).toEqual([
      ['pending', 'done'],
      false,
      '?? notes.txt',
    ]);
    expect(box.read('progress.txt')).toMatch(/US-001: Cart[^]*US-002: Tax[^]*US-001 reverted/);
  });

  test('works in another clone, from the trailers', async () => {
    const box = await built();
    box.git('clone', '-q', '.', '../clone');
    await exits(0, box.start(['revert', 'US-002'], { cwd: '../clone' }).result);
    expect([box.exists('../clone/US-001.txt'), box.exists('../clone/US-002.txt')]).toEqual([true, false]);
  });

  test.each([
    ['a conflict', () => undefined, 'US-001', 'later changes to same.txt conflict'],
    [
      'a refusing hook',
      (box: Awaited<ReturnType<typeof built>>) => box.hook('pre-commit', 'exit 1'),
      'US-002',
      'hook refused',
    ],
  ])('changes nothing after %s, and says why', async (_, prepare, id, reason) => {
    const box = await built('echo $RALPH_STORY_ID > same.txt');
    prepare(box);
    expect(await exits(2, box.ralph('revert', id))).toContain(reason);
    expect([box.subjects().length, box.status(), await box.states()]).toEqual([2, '', ['done', 'done']]);
  });
});

test('a failed story can be read, restored, given a note and finished', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent('echo Thinking; echo half > half.txt; echo FAILURE: stuck');
  await exits(0, box.ralph('skip', 'US-002'));
  await exits(1, box.run('--max-attempts', '1'));
  expect(await box.states()).toEqual(['failed', 'skipped']);
  expect(await exits(0, box.ralph('log', 'US-001'))).toMatch(/attempt 1[^]*Thinking[^]*stuck/);
  expect(await exits(0, box.ralph('diff', 'US-001'))).toContain('+half');

  await exits(0, box.ralph('retry', 'US-001', '--note', 'Use cents'));
  await exits(0, box.ralph('restore', 'US-001'));
  await exits(0, box.ralph('retry', 'US-002'));
  const prompt = await exits(0, box.ralph('prompt', 'US-001'));
  expect(prompt).toMatch(/Use cents[^]*stuck/);
  box.agent(WRITES_FILE);
  await exits(0, box.run());
  expect(box.prompts()[1]).toBe(prompt.trimEnd());
  expect(box.filesOf('HEAD^')).toContain('half.txt');
});

test('the report tells what was done, on what evidence, and what is left', async () => {
  const box = sandbox({ 'prd.md': prd('Cart | <b>[x](command:evil)</b>', 'Tax') });
  box.agent(
    `${WRITES_FILE}; [ $RALPH_STORY_ID = US-002 ] && echo 'FAILURE: ![a](http://example.com)' || printf -- '---PROGRESS---\\nBuilt it\\nPATTERN: Use cents\\n---END-PROGRESS---\\n'`,
  );
  await exits(1, box.run('--check', 'true'));
  const report = await exits(0, box.ralph('report'));
  expect(report).toContain('| US-001 Cart \\| &lt;b&gt;\\[x\\](command\u200b:evil)&lt;/b&gt; | ✓ done | 1 |');
  expect(report).toMatch(
    /Unresolved[^]*US-002 Tax.*refs\/ralph\/kept[^]*Timeline[^]*US-002 │.*░[^]*true \(passed\)[^]*Use cents[^]*US-001\.txt/,
  );
  expect(report).not.toMatch(/(?<!\\)[<[]/);
  expect(box.read('.git/ralph/main/timeline.svg').match(/<rect/g)).toHaveLength(4);
});

test('only "ralph pr" pushes, and it hands the report to gh', async () => {
  const box = sandbox({ 'prd.json': jsonPrd(['Cart'], { branchName: 'ralph/shop' }) });
  box.git('init', '-q', '--bare', '../remote.git');
  box.git('remote', 'add', 'origin', '../remote.git');
  await exits(0, box.run());
  expect(await exits(2, box.ralph('pr'))).toContain('GitHub CLI');
  expect(box.git('ls-remote', 'origin')).toBe('');
  box.write(
    '../bin/gh',
    '#!/bin/sh\n{ echo "$*"; cat; } > "$SCRATCH/gh"; echo https://example.com/pull/1',
    0o755,
  );
  expect(await exits(0, box.ralph('pr'))).toBe('https://example.com/pull/1\n');
  expect(box.git('ls-remote', 'origin')).toContain('refs/heads/ralph/shop');
  expect(box.read('../gh')).toMatch(
    /^pr create --head=ralph\/shop --title=Shop --body-file -\n# Ralph report/,
  );
});

describe('memory, prompts and hooks', () => {
  test('of a 5 MB progress file, the prompt holds the patterns and the last three entries', async () => {
    const entries = Array.from(
      { length: 10_000 },
      (_, index) => `## Entry ${index}\n${'Words. '.repeat(75)}\n`,
    );
    const progress = `# Log\n\n## Codebase Patterns\n- Use cents\n\n---\n${entries.join('---\n')}`;
    const box = sandbox({ 'prd.md': prd('Cart'), 'progress.txt': progress });
    await exits(0, box.run());
    const [prompt = ''] = box.prompts();
    expect(prompt.match(/Use cents|Entry \d+/g)).toEqual([
      'Use cents',
      'Entry 9997',
      'Entry 9998',
      'Entry 9999',
    ]);
    expect(Buffer.byteLength(prompt)).toBeLessThan(24 * 1024);
    expect(box.read('progress.txt').startsWith(progress)).toBe(true);
  });

  test('a type picks its prompt, a spec goes into it, and a worklog is committed', async () => {
    const box = sandbox({
      'prd.json': jsonPrd([{ type: 'bug', specFile: 'specs/a.md', spec: ['Rounds down'] }]),
      'specs/a.md': 'The {{CHECKS}} spec',
      '.ralph/prompts/prompt_bug.md': 'Fix {{STORY_ID}}: {{STORY_BLOCK}}',
      'worklogs/.keep': '',
    });
    await exits(0, box.run());
    expect(box.prompts()[0]).toMatch(/^Fix US-001: [^]*Rounds down[^]*The \{\{CHECKS\}\} spec$/);
    expect([box.subjects(), box.filesOf()]).toEqual([
      ['fix(US-001): A story'],
      ['US-001.txt', 'prd.json', 'progress.txt', 'worklogs/US-001.md'],
    ]);
  });

  test.each(['../secret.md', 'link.md'])(
    'a specFile at %s, outside the repository, is refused',
    async (specFile) => {
      const box = sandbox({ 'prd.json': jsonPrd([{ specFile }]), '../secret.md': 'Secret' });
      box.link('../secret.md', 'link.md');
      for (const result of [box.run(), box.ralph('prompt', 'US-001')])
        expect(await exits(2, result)).toContain('outside the repository');
      expect(box.calls()).toEqual([]);
    },
  );

  test("hooks run around each attempt and at the end, and their files are not the agent's work", async () => {
    const hook = (name: string) =>
      `echo "${name} $RALPH_STORY_ID $RALPH_ATTEMPT $RALPH_OUTCOME" >> "$SCRATCH/hooks"\r\n`;
    const box = sandbox({
      'prd.md': prd('Cart'),
      '.ralph/hooks/on-start.sh': `${hook('start')}echo $$ >> started.txt`,
      '.ralph/hooks/on-complete.sh': `${hook('complete')}exit 1`,
      '.ralph/hooks/on-finish.sh': hook('finish'),
    });
    box.agent(`once idle || ${WRITES_FILE}`);
    expect(await exits(0, box.run())).toContain('on-complete.sh failed');
    expect(box.read('../hooks').trim().split(/ *\n/)).toEqual([
      'start US-001 1',
      'complete US-001 1 failed',
      'start US-001 2',
      'complete US-001 2 done',
      'finish   complete',
    ]);
  });
});
