import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, type Sandbox, sandbox, WRITES_FILE } from '../../support/sandbox';

const BLUE = 'echo blue >> "$RALPH_STORY_ID.txt"';

async function built(files: Record<string, string> = {}, ...flags: string[]) {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax'), ...files });
  await exits(0, box.run(...flags));
  box.agent(BLUE);
  return box;
}

const startRefine = (box: Sandbox, ...args: string[]) =>
  box.start(['refine', '1', '--note', 'Make it blue', '--agent-command', box.agentCommand, ...args]);
const refine = (box: Sandbox, ...args: string[]) => startRefine(box, ...args).result;
const first = async (box: Sandbox) => JSON.parse((await box.ralph('status', '--json')).stdout).stories[0];

test.each(['none', 'branch', 'worktree'])(
  'with isolation %s it is a commit of its own, which a revert takes along',
  async (isolation) => {
    const box = await built();
    const before = box.read('prd.md');
    expect(await exits(0, refine(box, '--isolation', isolation))).toContain('✓ US-001 refined');
    expect(box.prompts()[2]).toMatch(
      /^# This is a follow-up\n\nMake it blue[^]*about the commit[^]*US-001: Cart/,
    );
    expect([box.subjects().at(-1), box.filesOf(), box.read('prd.md'), box.status()]).toEqual([
      'fix(US-001): refine Cart',
      ['US-001.txt', 'progress.txt'],
      before,
      '',
    ]);
    expect(box.git('log', '-1', '--format=%b')).toMatch(/^The note was: Make it blue\n\nRalph-Story: US-001/);
    expect(await exits(0, box.ralph('diff', '1'))).toMatch(/\+1\n[^]*\+blue/);
    expect(await exits(0, box.ralph('report'))).toMatch(
      /asked for a refinement: Make it blue\n- The refinement is done in/,
    );

    // Without the journal, the commits' trailers tell.
    if (isolation === 'branch') box.remove('.git/ralph');
    await exits(0, box.ralph('revert', '1'));
    expect([box.exists('US-001.txt'), await box.states()]).toEqual([false, ['pending', 'done']]);
  },
);

test('one that fails leaves the story done, is only named by the next run, and can be retried', async () => {
  const box = await built();
  expect(
    await exits(1, refine(box, '--check', '! grep blue US-001.txt', '--max-attempts', '1')),
  ).not.toContain('COMPLETE');
  expect([await first(box), box.read('US-001.txt')]).toMatchObject([
    { done: true, refinement: 'failed' },
    '1\n',
  ]);
  expect(await exits(0, box.ralph('report'))).toContain('**Failed: the refinement of US-001 Cart**');
  const again = await exits(3, box.run());
  expect([again.includes("US-001's refinement failed"), again.includes('COMPLETE')]).toEqual([true, false]);
  expect(box.calls()).toHaveLength(3);

  await exits(0, box.ralph('retry', '1', '--note', 'Light blue'));
  await exits(0, box.run());
  expect(box.prompts()[3]).toMatch(/Make it blue[^]*Light blue/);
  expect([(await first(box)).refinement, box.read('US-001.txt')]).toEqual([undefined, '1\nblue\n']);
});

test.each([
  ['approve', '1\nblue\n'],
  ['skip', '1\n'],
])('one that needs review is not committed before %s', async (decision, text) => {
  const box = await built();
  box.agent(`${BLUE}; echo 'NEEDS-REVIEW: the shade'`);
  await exits(3, refine(box));
  expect([box.subjects().length, box.read('US-001.txt')]).toEqual([2, '1\n']);
  expect(await exits(3, box.run())).toContain("US-001's refinement needs your review");
  await exits(0, box.ralph(decision, '1'));
  expect([box.read('US-001.txt'), box.status(), await first(box)]).toEqual([
    text,
    '',
    expect.not.objectContaining({ refinement: expect.anything() }),
  ]);
  expect(await box.states()).toEqual(['done', 'done']);
});

test.each(['SIGINT', 'SIGKILL'] as const)(
  'after %s it is resumed with its note, and the tick stays',
  async (signal) => {
    const box = await built();
    box.agent(`${BLUE}; once first && gate half; true`);
    const { child, result } = startRefine(box);
    await box.reached('half');
    expect(await first(box)).toMatchObject({ state: 'done', refinement: 'running' });
    child.kill(signal);
    await result;
    await exits(0, box.ralph('resume', '--yes'));
    expect(box.prompts()[3]?.match(/Make it blue/g)).toHaveLength(1);
    expect([box.git('show', 'HEAD:US-001.txt'), await box.states()]).toEqual([
      '1\nblue\nblue',
      ['done', 'done'],
    ]);
  },
);

test('during a run it is queued', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(`[ $RALPH_STORY_ID = US-002 ] && gate tax; ${BLUE}`);
  const run = box.startRun();
  await box.reached('tax');
  expect(await exits(3, refine(box))).toContain('US-001 is queued');
  box.open('tax');
  await exits(0, run.result);
  expect(box.subjects()).toEqual(['feat(US-001): Cart', 'feat(US-002): Tax', 'fix(US-001): refine Cart']);
});

test('on a branch that waits, it goes to that branch', async () => {
  const box = await built({}, '--all');
  await exits(0, refine(box));
  expect([box.subjects(), box.subjects('ralph/shop').length]).toEqual([[], 3]);
  await exits(0, box.ralph('merge'));
  expect(box.read('US-001.txt')).toBe('1\nblue\n');
});

test('a refusal records nothing', async () => {
  const box = sandbox({ 'prd.md': prd('Cart'), 'notes.txt': '' });
  box.agent(WRITES_FILE);
  await exits(0, box.run());
  expect(await exits(2, refine(box, '--note', ' '))).toContain('The note is empty');
  await exits(2, refine(box, '--agent-command', 'nosuch'));
  expect(box.events('refinementRequested')).toEqual([]);
});

test('a merge with git is noticed', async () => {
  const box = await built({}, '--all');
  await exits(0, refine(box));
  expect(await exits(0, box.ralph('report'))).toContain('Not merged');
  box.git('merge', '-q', 'ralph/shop');
  expect(await exits(0, box.ralph('status'))).not.toContain('not merged');
  expect(await exits(0, box.ralph('report'))).not.toContain('Not merged');
});

test("after a merge, the PRD's branch starts again from today's code", async () => {
  const box = sandbox({ 'prd.json': jsonPrd(['Cart'], { branchName: 'ralph/shop' }) });
  await exits(0, box.run());
  box.git('switch', '-q', 'main');
  await exits(0, box.ralph('merge'));
  box.commit({ 'later.txt': '' });
  box.agent(BLUE);
  await exits(0, refine(box));
  expect(box.git('rev-parse', 'ralph/shop^')).toBe(box.git('rev-parse', 'main'));
  expect(await exits(0, box.ralph('report'))).toContain('· branch ralph/shop ·');
});

test.each(['none', 'worktree'])(
  "with isolation %s, a branch of the user's is not moved up",
  async (isolation) => {
    const box = sandbox({ 'prd.json': jsonPrd(['Cart'], { branchName: 'main' }) });
    box.git('switch', '-qc', 'feature');
    box.commit({ 'feature.txt': '' });
    await exits(0, box.run('--isolation', isolation));
    expect(box.git('ls-tree', '--name-only', 'main').split('\n')).toEqual([
      'US-001.txt',
      'prd.json',
      'progress.txt',
    ]);
  },
);

test('a new note says that it replaces one that failed, and unticking the story ends both', async () => {
  const box = await built();
  const unticked = box.git('show', 'HEAD~2:prd.md');
  box.agent(`${BLUE}; echo 'FAILURE: no paint'`);
  await exits(1, refine(box, '--max-attempts', '1'));
  expect(await exits(1, refine(box, '--max-attempts', '1'))).toContain('replaces the refinement of US-001');
  box.commit({ 'prd.md': unticked });
  expect(await box.states()).toEqual(['pending', 'pending']);
  box.agent(BLUE);
  expect(await exits(0, box.run())).toContain('✓ US-001 done');
  expect(box.prompts().at(-2)).not.toContain('Make it blue');
});

test('a revert says so when it makes no commit', async () => {
  const box = await built();
  await exits(0, refine(box, '--no-commit'));
  expect(await exits(0, box.ralph('revert', '1'))).toContain('not committed');
});
