import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

test('the report tells what was done, on what evidence, and what is left', async () => {
  const box = sandbox({ 'prd.md': prd('Cart | <b>[x](command:evil)</b>', 'Tax') });
  box.agent(
    `${WRITES_FILE}; [ $RALPH_STORY_ID = US-002 ] && echo 'FAILURE: ![a](http://example.com)' || printf -- '---PROGRESS---\\nBuilt it\\nPATTERN: Use cents\\n---END-PROGRESS---\\n'`,
  );
  await exits(1, box.run('--check', 'true'));
  const report = await exits(0, box.ralph('report'));
  expect(report).toContain(
    '| US-001 Cart \\| &lt;b&gt;\\[x\\](command\u200b:evil)&lt;/b&gt; | ✓ done, checked | 1 |',
  );
  expect(report).toMatch(
    /Needs you[^]*US-002 Tax.*refs\/ralph\/kept[^]*true \(passed\)[^]*Use cents[^]*US-001\.txt[^]*Timeline[^]*US-002 │.*░/,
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
  expect(await box.ralph('pr')).toMatchObject({
    stdout: 'https://example.com/pull/1\n',
    output: expect.stringContaining('Pushed ralph/shop to origin.'),
  });
  expect(box.git('ls-remote', 'origin')).toContain('refs/heads/ralph/shop');
  expect(box.read('../gh')).toMatch(
    /^pr create --head=ralph\/shop --title=Shop --body-file -\n# Ralph report/,
  );
});

test('for work on the default branch, "ralph pr" offers to make a branch, and pushes only that', async () => {
  const box = sandbox({ 'prd.json': jsonPrd(['Cart']) });
  box.git('init', '-q', '--bare', '../remote.git');
  box.git('remote', 'add', 'origin', '../remote.git');
  box.write('../bin/gh', '#!/bin/sh\necho "$*" > "$SCRATCH/gh"', 0o755);
  await exits(0, box.run());
  expect(await exits(2, box.ralph('pr'))).toContain('Make the branch ralph/shop');
  expect(box.branches()).toEqual(['main']);
  await exits(0, box.ralph('pr', '--yes'));
  expect(box.git('ls-remote', 'origin')).toBe(`${box.git('rev-parse', 'main')}\trefs/heads/ralph/shop`);
  expect(box.read('../gh')).toContain('--head=ralph/shop');

  box.commit({ 'more.txt': '' });
  box.write(
    '../bin/gh',
    '#!/bin/sh\nprintf "a pull request for this branch already exists:\\nhttps://example.com/pull/1" >&2; exit 1',
    0o755,
  );
  expect(await exits(0, box.ralph('pr', '--yes'))).toContain('https://example.com/pull/1');
  expect(box.git('ls-remote', 'origin')).toBe(`${box.git('rev-parse', 'main')}\trefs/heads/ralph/shop`);
});
