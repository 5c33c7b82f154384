import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const prds = (...names: string[]) =>
  Object.fromEntries(
    names.map((name) => [
      `tasks/prd-${name}.json`,
      jsonPrd([`Build ${name}`], { prefix: name.toUpperCase() }),
    ]),
  );

test("three PRDs run at once and merge, and the person's edits stay byte for byte", async () => {
  const box = sandbox({ ...prds('a', 'b'), 'notes.txt': 'Old\n' });
  const edits = { 'notes.txt': '\uFEFFMine\r\n', 'new.bin': '\0\x01' };
  for (const [path, text] of Object.entries({ ...edits, ...prds('c') })) box.write(path, text);
  box.agent(`gate $RALPH_STORY_ID; ${WRITES_FILE}`);
  const run = box.startRun('--all', '--check', 'true');
  for (const name of 'ABC') await box.reached(`${name}-001`);
  for (const name of 'ABC') box.open(`${name}-001`);
  expect(await exits(0, run.result)).toMatch(
    /tasks\/prd-a\.json +ralph\/a +1 of 1[^]*waits on ralph\/a, ralph\/b, ralph\/c/,
  );
  expect(box.subjects()).toEqual([]);
  expect(box.filesOf('ralph/b')).toEqual(['B-001.txt', 'tasks/prd-b.json', 'tasks/progress-b.txt']);

  expect((await exits(0, box.ralph('merge', '--all'))).match(/✓ Merged/g)).toHaveLength(3);
  for (const [path, text] of Object.entries(edits)) expect(box.read(path)).toBe(text);
  expect([box.status(), box.spareWorktrees()]).toEqual([' M notes.txt\n?? new.bin', []]);
  expect(JSON.parse((await box.ralph('list', '--json')).stdout).prds).toMatchObject([
    { done: 1 },
    { done: 1 },
    { done: 1 },
  ]);
});

const NOT_BOTH = '! { test -e A-001.txt && test -e B-001.txt; }';

test.each([
  ['edit the same line', 'echo $RALPH_STORY_ID >> list.txt', 'Both branches changed list.txt'],
  ['pass alone but fail together', WRITES_FILE, 'With both branches together: The check'],
])('two PRDs that %s are not both merged', async (_, script, reason) => {
  const box = sandbox({ ...prds('a', 'b'), 'list.txt': '' });
  box.agent(script);
  await exits(0, box.run('--all', '--check', NOT_BOTH));
  const output = await exits(1, box.ralph('merge', '--all'));
  expect(output).toContain(reason);
  expect(output).not.toContain('Merged ralph/b');
  expect([box.subjects(), box.subjects('ralph/b'), box.status(), box.spareWorktrees()]).toEqual([
    ['feat(A-001): Build a'],
    ['feat(B-001): Build b'],
    '',
    [],
  ]);

  box.agent('echo $RALPH_STORY_ID >> list.txt');
  await exits(0, box.run('tasks/prd-b.json', '--afresh'));
  await exits(0, box.ralph('merge'));
  expect(box.subjects()).toEqual(['feat(A-001): Build a', 'feat(B-001): Build b']);
  expect(box.branches()).toEqual(['main', 'ralph/a', 'ralph/b', 'ralph/b-earlier']);
});

test('a story for a person does not hold its PRD up, but keeps its branch from being merged', async () => {
  const box = sandbox({ ...prds('a'), 'tasks/prd-b.md': prd('Banner\n**Human review:** yes', 'Footer') });
  await exits(3, box.run('--all'));
  expect(await box.states('tasks/prd-b.md')).toEqual(['needs-review', 'done']);
  expect(await exits(3, box.ralph('merge', '--all'))).toContain(
    'ralph/b is left out: US-001 is needs-review',
  );
  await exits(0, box.ralph('approve', 'US-001'));
  await exits(0, box.ralph('merge', '--all'));
  expect(box.read('tasks/prd-b.md')).not.toContain('[ ]');
});

test('on a terminal the person picks some of the PRDs', async () => {
  const box = sandbox(prds('a', 'b', 'c'));
  const run = box.startInTerminal(['run', '--all', '--agent-command', box.agentCommand]);
  await expect.poll(run.output).toContain('type some numbers');
  run.child.stdin!.write('2\n');
  await exits(0, run.result);
  expect([box.calls(), box.branches()]).toEqual([['build B-001'], ['main', 'ralph/b']]);
});

test('all PRDs share one budget', async () => {
  const box = sandbox(prds('a', 'b', 'c'));
  await exits(3, box.run('--all', '--max-iterations', '2'));
  expect(box.calls()).toHaveLength(2);
});

test('all PRDs share one wait for a usage limit', async () => {
  const box = sandbox({ ...prds('a'), 'tasks/prd-b.md': prd('One', 'Two') });
  box.agent(
    `[ $RALPH_STORY_ID = A-001 ] && { gate a; once limit && { echo "Usage limit reached. Try again in 2 hours" >&2; exit 1; }; }; gate b; ${WRITES_FILE}`,
  );
  const run = box.startRun('--all');
  await box.reached('b');
  box.open('a');
  await expect.poll(() => box.events('waiting')).toHaveLength(1);
  box.open('b');
  await expect.poll(() => box.events('storyDone')).toHaveLength(1);
  await sleep(300);
  expect(box.calls()).toHaveLength(2);
  await exits(0, box.ralph('resume'));
  await exits(0, run.result);
});
