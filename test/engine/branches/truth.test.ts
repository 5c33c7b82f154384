/** Whatever the user does to Ralph's commits, what Ralph says of a story is true of the files on the branch. */
import { execFileSync, spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, type Sandbox, sandbox } from '../../support/sandbox';

const RUNS = { seed: Number(process.env.TRUTH_SEED ?? 1), numRuns: Number(process.env.TRUTH_RUNS ?? 12) };
const IDS = ['US-001', 'US-002', 'US-003'];

/** `$B` is the newest branch with Ralph's work, and `$N` the step's number. */
const GIT_STEPS = {
  merge: 'git switch main && git merge --no-ff --no-edit $B',
  squash: 'git switch main && git merge --squash $B && git commit --no-edit',
  squashWithoutMessages: 'git switch main && git merge --squash $B && git commit -m Squashed',
  squashAndDelete: 'git switch main && git merge --squash $B && git commit -m Squashed && git branch -D $B',
  rebase: 'git switch main && touch other-$N && git add . && git commit -m Other && git rebase main $B',
  amend: 'touch more-$N && git add . && git commit --amend --no-edit',
  // Only its message tells a revert from the user's own later work on the code.
  reword: 'git log -1 --format=%B | grep -q "This reverts" || git commit --amend -m "Reworded $N"',
  reset: 'git merge-base --is-ancestor start HEAD^ && git reset --hard HEAD^',
  revert: 'git merge-base --is-ancestor start HEAD^ && git revert --no-edit HEAD',
  rename: 'mv tasks/prd-*.json tasks/prd-$N.json && git add . && git commit -m Rename',
  toMain: 'git switch main',
  toBranch: 'git switch $B',
};

const scenario = fc.record({
  isIgnored: fc.boolean(),
  asksForReview: fc.boolean(),
  isolation: fc.constantFrom('branch', 'worktree'),
  steps: fc.array(fc.noBias(fc.constantFrom(...Object.keys(GIT_STEPS), 'run', 'approve', 'undo')), {
    minLength: 3,
    maxLength: 6,
  }),
});

const has = (box: Sandbox, id: string, branch = 'HEAD') => box.git('ls-tree', branch, `${id}.txt`) !== '';

async function expectTruth(box: Sandbox, context: string) {
  const { stories } = JSON.parse((await box.ralph('status', '--json')).stdout);
  const report = await exits(0, box.ralph('report'));
  for (const { id, state, detail = '' } of stories) {
    const branch = /\bon (feat\S*|main)/.exec(detail)?.[1];
    if (state === 'done') expect(has(box, id, branch), `${id} ${detail}\n${context}`).toBe(true);
    // The user may have brought the code of a reverted story back themselves.
    if (state === 'pending' && !context.includes('is reverted'))
      expect(has(box, id) && id !== 'US-003', `${id} ${detail}\n${context}`).toBe(false);
    expect(new RegExp(`\\| ${id}[^|]*\\| ✓ done`).test(report), context + report).toBe(state === 'done');
  }
  const unmerged = /the branch (\S+) has the work/.exec(report)?.[1];
  if (unmerged)
    expect(
      IDS.some((id) => has(box, id, unmerged) && !has(box, id)) ||
        box.git('diff', `HEAD...${unmerged}`) !== '',
      context,
    ).toBe(true);
  return stories as { id: string; state: string }[];
}

test(
  'status, the report, approve, revert and a run say only what is true, after any git command',
  async () => {
    const property = fc.asyncProperty(scenario, async ({ isIgnored, asksForReview, isolation, steps }) => {
      const box = sandbox({
        '.gitignore': isIgnored ? 'tasks/\nprogress.txt\n' : '',
        'tasks/prd-a.json': jsonPrd(['A', 'B', { title: 'C', humanReview: asksForReview }], {
          branchName: 'feat',
        }),
      });
      box.git('tag', 'start');
      let context = (await box.run('--isolation', isolation)).output;
      for (const [number, step] of steps.entries()) {
        context += `\n== ${step}\n`;
        const before = IDS.filter((id) => has(box, id));
        if (step in GIT_STEPS) {
          const B = box.branches().findLast((name) => name.startsWith('feat')) ?? 'main';
          const script = `{ ${GIT_STEPS[step as 'merge']}; } || { git rebase --abort; git revert --abort; git reset --hard; }`;
          spawnSync('sh', ['-c', script], { cwd: box.root, env: { ...box.env, B, N: String(number) } });
        } else {
          const { code, output } = await (step === 'run'
            ? box.run()
            : box.ralph(...(step === 'undo' ? ['revert', 'US-002'] : ['approve', 'US-003'])));
          context += output;
          expect(output, context).not.toMatch(/ended with an error|^\s+at .*\.[jt]s/m);
          if (step === 'undo')
            expect(
              IDS.filter((id) => has(box, id)),
              context,
            ).toEqual(before.filter((id) => code !== 0 || id !== 'US-002'));
          if (output.includes('<promise>'))
            expect(
              (await expectTruth(box, context)).map(({ state }) => state),
              context,
            ).toEqual(['done', 'done', 'done']);
        }
        await expectTruth(box, context);
      }
      await box.dispose();
    });
    await fc.assert(property, { ...RUNS, endOnFailure: true });
  },
  RUNS.numRuns * 20_000,
);

const REVERT_SECOND = 'git revert --no-edit HEAD^';
const REWORD_REVERT = 'git commit --amend -m "revert: tax" -m "$(git log -1 --format=%b)"';

test.for([
  ['a rebase', 'pending', [GIT_STEPS.rebase, REVERT_SECOND, GIT_STEPS.rebase]],
  ['a new subject and a rebase', 'pending', [REVERT_SECOND, REWORD_REVERT, GIT_STEPS.rebase]],
  ['a squash', 'pending', [REVERT_SECOND, GIT_STEPS.squash]],
  ['its own revert and a rebase', 'done', [REVERT_SECOND, GIT_STEPS.revert, GIT_STEPS.rebase]],
  ['its own revert and a squash', 'done', [REVERT_SECOND, GIT_STEPS.revert, GIT_STEPS.squash]],
] as const)('a revert with git, then %s, leaves the story %s', async ([, state, steps]) => {
  const box = sandbox({
    '.gitignore': 'prd.json\nprogress.txt\n',
    'prd.json': jsonPrd(['Cart', 'Tax', 'Invoice'], { branchName: 'feat' }),
  });
  box.git('tag', 'start');
  await exits(0, box.run());
  for (const [number, step] of steps.entries())
    execFileSync('sh', ['-c', step], {
      cwd: box.root,
      env: { ...box.env, B: 'feat', N: String(number) },
      stdio: 'pipe',
    });
  expect([await box.states(), has(box, 'US-002')]).toEqual([['done', state, 'done'], state === 'done']);
});

test.for([
  ['committed', '', true],
  ['ignored', 'prd.json\nprogress.txt\n', false],
] as const)(
  'a story of a PRD that is %s is done by an approval after its branch was squashed and deleted',
  async ([, ignored, waits]) => {
    const box = sandbox({
      '.gitignore': ignored,
      'prd.json': jsonPrd([{ title: 'Cart', humanReview: true }], { branchName: 'feat' }),
    });
    await box.run('--isolation', 'worktree');
    for (const step of ['merge --squash feat', 'commit -m Squashed', 'branch -D feat'])
      box.git(...step.split(' '));
    for (const text of [await exits(0, box.ralph('approve', 'US-001')), await exits(0, box.ralph('report'))])
      expect(text.includes('waits on feat for a merge'), text).toBe(waits);
    expect(await box.states()).toEqual(['done']);
  },
);

test('a story that is built anew after a reset stands with its new work', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent('echo one > first.txt');
  await exits(0, box.run());
  box.git('reset', '--hard', 'HEAD^');
  box.agent('echo two > second.txt');
  await exits(0, box.run());
  expect(await box.states()).toEqual(['done']);
  await exits(0, box.ralph('revert', 'US-001'));
  expect([await box.states(), box.exists('second.txt')]).toEqual([['pending'], false]);
});

test('a run that is resumed after the user has branched off goes on there', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.git('switch', '-qc', 'first');
  await exits(3, box.run('--max-iterations', '1'));
  const before = box.git('rev-parse', 'first');
  box.git('switch', '-qc', 'second');
  box.commit({ 'mine.txt': 'Mine' });
  await exits(0, box.ralph('resume'));
  expect([box.git('branch', '--show-current'), box.git('rev-parse', 'first'), has(box, 'US-002')]).toEqual([
    'second',
    before,
    true,
  ]);
});

test('the history of a PRD follows a rename, and a new PRD at its path has none', async () => {
  const box = sandbox({ 'tasks/prd-a.md': prd('Cart') });
  await exits(0, box.run('--all'));
  box.git('mv', 'tasks/prd-a.md', 'tasks/prd-b.md');
  box.commit({ 'tasks/prd-a.md': prd('Invoice').replace('Shop', 'Billing') });
  expect([await box.states('tasks/prd-a.md'), await box.states('tasks/prd-b.md')]).toEqual([
    ['pending'],
    ['done'],
  ]);
  expect(await exits(0, box.ralph('diff', 'US-001', '--prd', 'tasks/prd-b.md'))).toContain('US-001.txt');
  await exits(0, box.run('tasks/prd-b.md'));
  expect(box.calls()).toHaveLength(1);
});

test('a story that is added after a squash merge is built from the base, and not on the old branch', async () => {
  const box = sandbox({ 'prd.json': jsonPrd(['Cart'], { branchName: 'feat' }) });
  await exits(0, box.run());
  const old = box.git('rev-parse', 'feat');
  for (const step of ['switch main', 'merge --squash feat', 'commit -m Squashed', 'switch feat'])
    box.git(...step.split(' '));
  await exits(0, box.ralph('add', 'Tax', '--criterion', 'It exists'));
  await exits(0, box.run());
  expect([box.git('rev-parse', 'feat'), box.subjects('feat-2')]).toEqual([
    old,
    ['Squashed', 'feat(US-002): Tax'],
  ]);
});

test('revert runs the checks, and refuses what would break them', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  await exits(0, box.run('--check', 'test ! -e US-002.txt || test -e US-001.txt'));
  expect(await exits(2, box.ralph('revert', 'US-001'))).toContain('Without US-001, the check');
  for (const id of ['US-002', 'US-001']) await exits(0, box.ralph('revert', id));
  expect(await box.states()).toEqual(['pending', 'pending']);
});

test('in a clone, revert refuses a squash that holds other stories', async () => {
  const box = sandbox({ 'prd.json': jsonPrd(['Cart', 'Tax'], { branchName: 'feat' }) });
  await exits(0, box.run());
  for (const step of ['switch main', 'merge --squash feat']) box.git(...step.split(' '));
  box.git('commit', '-m', box.git('log', '--format=%B', 'main..feat'));
  box.remove('.git/ralph');
  expect(await exits(2, box.ralph('revert', 'US-001'))).toContain('holds other work');
  expect(box.exists('US-002.txt')).toBe(true);
});
