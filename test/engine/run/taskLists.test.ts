/** Runs of other workflows' task lists. */
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { config, exits, prd, sandbox } from '../../support/sandbox';
import { KIRO, SPEC_KIT, TASK_LISTS, TASK_MASTER } from '../../support/taskLists';

const FEATURE = 'specs/001-notes/tasks.md';
const WRITES_EACH = 'for id in $RALPH_STORY_IDS; do echo "$RALPH_ATTEMPT" > "$id.txt"; done';
const GREEN = '! test -e T004.txt || test -e T006.txt';
const idsOf = (box: ReturnType<typeof sandbox>) =>
  box.subjects().map((subject) => /\((.*?)\)/.exec(subject)![1]);

function feature(files = {}) {
  const box = sandbox({ [FEATURE]: SPEC_KIT, ...files });
  box.agent(WRITES_EACH);
  return box;
}

test('lists are always listed, and a bare run takes them only where no PRD has stories', async () => {
  const box = sandbox({
    ...TASK_LISTS,
    'docs/plans/design.md': '# Design\n\n- [ ] Think\n',
    'prd.md': prd('Cart'),
  });
  const listed = async () => {
    const { prds, taskLists } = JSON.parse((await box.ralph('list', '--json')).stdout);
    return [prds, taskLists].map((files) => files.map(({ path }: { path: string }) => path).sort());
  };
  const paths = Object.keys(TASK_LISTS).sort();
  expect(await listed()).toEqual([['prd.md'], paths]);
  await exits(0, box.run());
  box.remove('prd.md');
  expect(await listed()).toEqual([paths, paths]);
});

test('a Spec Kit feature runs in its order at --parallel 3, and every commit is green', async () => {
  const box = feature();
  box.write('specs/001-notes/plan.md', 'Not committed');
  // Neither of the first two can end before both have begun.
  box.agent(
    `case $RALPH_STORY_ID in T00[23]) touch "$SCRATCH/go-$RALPH_STORY_ID"; gate T002; gate T003 ;; esac; ${WRITES_EACH}`,
  );
  expect(await exits(0, box.run('--parallel', '3', '--check', GREEN))).toContain('COMPLETE');
  expect([idsOf(box).slice(0, 2).sort(), idsOf(box).slice(2)]).toEqual([
    ['T002', 'T003'],
    ['T004..T007', 'T008', 'T009'],
  ]);
  expect(box.git('log', '-1', '--format=%B', 'HEAD~2').match(/Ralph-Story/g)).toHaveLength(4);
  expect(box.read(FEATURE)).toBe(SPEC_KIT.replaceAll('[ ]', '[X]'));
  expect(box.prompts()[2]).toMatch(
    new RegExp(`Keep notes[^]*specs/001-notes/plan.md[^]*These 4 tasks[^]*T007`),
  );
});

test('a failure holds the later tasks, unless it is skipped or the run is to continue', async () => {
  const box = feature();
  box.write('specs/001-notes/spec.md', 'Not committed');
  box.agent(`case $RALPH_STORY_ID in T002) echo FAILURE: no ;; *) ${WRITES_EACH} ;; esac`);
  await exits(1, box.run('--max-attempts', '1'));
  expect(idsOf(box)).toEqual(['T003']);
  await box.run('--max-attempts', '1', '--on-failure', 'continue', '--max-iterations', '2');
  expect(idsOf(box)).toEqual(['T003', 'T004..T007']);
  await exits(0, box.ralph('skip', 'T002'));
  await exits(0, box.run());
});

test('--batch section builds a phase at once, and a batch is reviewed, approved and reverted as one', async () => {
  const box = feature(config({ batch: 'section' }));
  box.agent(`${WRITES_EACH}; [ $RALPH_STORY_ID != T008 ] || echo NEEDS-REVIEW: read it`);
  await exits(3, box.run());
  expect(box.calls()).toEqual(['build T002', 'build T004', 'build T008']);
  expect((await box.states()).slice(-3)).toEqual(['done', 'needs-review', 'needs-review']);
  await exits(0, box.ralph('approve', 'T009'));
  expect(new Set(await box.states())).toEqual(new Set(['done']));

  expect(await exits(0, box.ralph('revert', 'T003'))).toContain('T002, T003 were built together');
  expect([(await box.states()).slice(0, 4), box.exists('T002.txt')]).toEqual([
    ['done', 'pending', 'pending', 'done'],
    false,
  ]);
  await exits(0, box.run('--batch', 'off'));
  expect(box.calls().slice(3)).toEqual(['build T002', 'build T003']);
});

test('a batch that is killed carries on as a batch', async () => {
  const box = feature();
  box.agent(`${WRITES_EACH}; if once first; then gate building; fi`);
  const { child, result } = box.startRun('--story', 'T004');
  await box.reached('building');
  child.kill('SIGKILL');
  await result;
  await exits(0, box.ralph('resume', '--yes'));
  expect(idsOf(box)).toEqual(['T004..T007']);
});

test('optional tasks are built only with --optional', async () => {
  const path = '.kiro/specs/notes/tasks.md';
  const box = sandbox({ [path]: KIRO });
  box.agent('echo $$ >> work.txt');
  expect(await exits(0, box.run())).toMatch(/1 is optional[^]*COMPLETE/);
  expect(box.prompts()).toEqual([expect.stringContaining('Leave those out')]);
  await exits(0, box.ralph('revert', '2'));
  expect(box.read(path)).toBe(KIRO.replace('[-]', '[ ]'));
  await exits(0, box.run('--optional', '--isolation', 'worktree'));
  expect([idsOf(box), box.read(path).includes('[ ]')]).toEqual([['2', '2', '1', '2', '3'], false]);
});

test("Task Master's current tag is run, even if it changes meanwhile, and --tag picks another", async () => {
  const path = '.taskmaster/tasks/tasks.json';
  const box = sandbox({ [path]: TASK_MASTER, '.taskmaster/state.json': '{"currentTag": "notes"}' });
  box.agent(`echo $$ >> work.txt; echo '{"currentTag": "master"}' > .taskmaster/state.json`);
  expect(await exits(3, box.run())).toContain('5 needs your review');
  expect(idsOf(box)).toEqual(['4', '3', '2']);
  expect(await box.states()).toEqual(['pending']);

  await exits(3, box.run('--tag', 'notes'));
  expect(await exits(2, box.ralph('skip', '1'))).toContain('Name one with --tag');
  await exits(0, box.ralph('skip', '1', '--tag', 'master'));
  await exits(0, box.ralph('approve', '5'));
  expect(await box.states('--tag', 'notes')).toEqual(['done', 'done', 'done', 'done', 'done', 'skipped']);
  expect(await exits(2, box.run('--tag', 'other'))).toContain('the tags are master, notes');
});

test('a run that leaves open work names it and exits 3, unless the rule is off', async () => {
  const box = sandbox({ 'prd.md': `${prd('Cart')}\n## Wrap up\n\n- [ ] Run the linter\n` });
  const output = await exits(3, box.run());
  expect(output).toContain('prd.md:9: - [ ] Run the linter');
  expect(output).not.toContain('COMPLETE');
  box.commit(config({ rules: { 'unread-work': 'off' } }));
  expect(await exits(0, box.run())).toContain('COMPLETE');
});

test('a journal that knows tasks by their position keeps each state with its task', async () => {
  const box = sandbox({ 'tasks.md': '- [ ] 1. Store\n- [ ] 3. List\n- [ ] 2. Share\n' });
  const key = createHash('sha1').update('3. List\n\n').digest('hex').slice(0, 12);
  const event = {
    type: 'storyFailed',
    time: new Date().toISOString(),
    prd: 'tasks.md',
    story: '2',
    key,
    reason: 'No luck',
  };
  box.write('.git/ralph/main/journal.jsonl', `${JSON.stringify(event)}\n`);
  expect(await box.states('tasks.md')).toEqual(['pending', 'failed', 'pending']);
});

test('a story that is replaced under its ID during its attempt gets no tick', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent('gate building; touch cart.txt');
  const { result } = box.startRun('--isolation', 'worktree');
  await box.reached('building');
  box.write('prd.md', '### [ ] US-001: Refunds\n\n- [ ] Money goes back\n');
  box.open('building');
  await exits(3, result);
  expect(box.read('prd.md')).not.toContain('[x]');
});

test('a project that has only Beads is told so', async () => {
  expect(await exits(2, sandbox({ '.beads/issues.jsonl': '' }).run())).toContain('Beads keeps its issues');
});
