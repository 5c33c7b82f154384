/**
 * The user works in their checkout while Ralph runs and is killed. They do the same in a twin that has no
 * Ralph, and the two must not differ in anything of theirs.
 */
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import which from 'which';
import { exits, prd, type Sandbox, sandbox } from '../../support/sandbox';

const RUNS = { seed: Number(process.env.USER_SEED ?? 1), numRuns: Number(process.env.USER_RUNS ?? 8) };

/** `$N` is the step's number. */
const STEPS = [
  'echo "private $N" >> mine-a.txt',
  'echo "private $N" > mine-new-$N.txt',
  'echo "private $N" > mine.local',
  'echo "private $N" >> mine-b.txt; git add mine-b.txt',
  'git stash -q -u',
  'git stash pop -q',
  'git commit -q --allow-empty -am "Mine $N"',
  'git commit -q --allow-empty -m "Mine $N"',
  'git pull -q --no-rebase --no-ff --no-edit origin main',
  'git pull -q --rebase --autostash origin main',
  'git switch -q other',
  'git switch -q main',
  'git switch -qc "side-$N"',
  'git rebase -q --force-rebase --autostash origin/main',
  'GIT_SEQUENCE_EDITOR="echo break | cat - \\"\\$1\\" > ../todo; cp ../todo" git rebase -qi origin/main',
  'GIT_EDITOR=true git rebase --continue',
];

const COLLEAGUE =
  'cd ../theirs; echo $N > mine-theirs-$N.txt; git add -A; git commit -qm "Theirs $N"; git push -q';
const MOVE = 'fast-forward.json';
const CHECK = '! grep -qs bad US-*.txt';
// Each build is different, because the same work on two branches is what a rebase merge leaves.
const AGENT = `{ echo good; for line in 1 2 3 4 5 6 7 8 9; do echo $$.$line.a; echo $$.$line.b; done; } > $RALPH_STORY_ID.txt
  case $RALPH_STORY_ID.$RALPH_ATTEMPT in US-002.1 | US-003.*) echo bad > $RALPH_STORY_ID.txt ;; esac`;
/** Apart from Ralph's commits, all that the user can see. */
const LOOK = `git --no-optional-locks status --porcelain; git branch --show-current; grep -s . mine*
  git stash list --format=stash; git log --format=%s --grep=^Mine --grep=^Theirs | sort`;

function shell(box: Sandbox, script: string, number = 0) {
  const options = { cwd: box.root, env: { ...box.env, N: String(number) } };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((done) =>
    execFile('sh', ['-c', script], options, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

/** As a person does whose command has met a lock. Git seldom names it, so this watches Ralph's record of a move. */
async function patiently(box: Sandbox, script: string, number: number) {
  const folder = `${box.root}/.git/ralph/main`;
  mkdirSync(folder, { recursive: true });
  for (let command = script, tries = 0; ; tries++) {
    let hasMetLock = false;
    const watcher = watch(folder, (_, name) => (hasMetLock ||= name === MOVE));
    const result = await shell(box, command, number);
    if (result.code !== 0) await sleep(50);
    watcher.close();
    hasMetLock ||= existsSync(`${folder}/${MOVE}`);
    if (result.code === 0 || !hasMetLock || tries > 200) return result;
    // A merge that meets the lock stays open, as if it had a conflict.
    command = script.replace(/^echo .*; /, '').replace(/^git pull -q --no-rebase/, 'git merge --abort; $&');
  }
}

async function project() {
  const files = { 'mine-a.txt': 'a\n', 'mine-b.txt': 'b\n', '.gitignore': '*.local\n' };
  const box = sandbox({ 'prd.md': prd('A', 'B', 'C', 'D'), ...files });
  await shell(
    box,
    'git clone -q --bare . ../remote; git clone -q ../remote ../theirs; git remote add origin ../remote; git fetch -q; git branch other',
  );
  return box;
}

async function expectTicksToHold(box: Sandbox) {
  const commits = box.git('rev-list', '--branches', '--glob=refs/ralph/done/*', '--grep=^Ralph-Story:');
  await shell(box, 'git clone -q --mirror . ../clone/.git; git -C ../clone config core.bare false');
  for (const commit of commits.split('\n').filter(Boolean)) {
    const [id] = /US-\d+/.exec(box.git('log', '-1', '--format=%s', commit))!;
    expect(box.filesOf(commit)).toEqual([`${id}.txt`, 'prd.md', 'progress.txt']);
    const ticked = box.git('show', `${commit}:prd.md`).match(/(?<=\[x\] )US-\d+/g)!;
    const clone = `cd ../clone; git checkout -qf ${commit} && grep -hx good ${ticked.join('.txt ')}.txt && ${CHECK}`;
    expect(await shell(box, clone)).toMatchObject({ code: 0, stdout: 'good\n'.repeat(ticked.length) });
  }
  for (const id of box.read('prd.md').match(/(?<=\[x\] )US-\d+/g) ?? [])
    expect(box.read(`${id}.txt`)).toMatch(/^good\n/);
}

const delay = (max: number) => fc.noBias(fc.nat(max));
const scenario = fc.record({
  steps: fc.array(fc.tuple(delay(250), fc.noBias(fc.constantFrom(...STEPS))), {
    minLength: 6,
    maxLength: 10,
  }),
  kills: fc.array(delay(1200), { maxLength: 2 }),
  parallel: fc.constantFrom('1', '1', '2'),
});

test(
  "whatever the user does meanwhile ends as it would without Ralph, and every tick's commit passes in a clone",
  async () => {
    const property = fc.asyncProperty(scenario, async ({ steps, kills, parallel }) => {
      const [box, twin] = await Promise.all([project(), project()]);
      const flags = [
        '--check',
        CHECK,
        '--parallel',
        parallel,
        '--max-attempts',
        '2',
        '--on-failure',
        'continue',
      ];
      let output = '';
      const run = async (killAfter?: number) => {
        const { child, result } = box.startRun(...flags);
        if (killAfter !== undefined) void sleep(200 + killAfter).then(() => child.kill('SIGKILL'));
        output += (await result).output;
      };
      const step = async (script: string, number: number) => {
        if (script.includes('pull'))
          await Promise.all([box, twin].map((each) => shell(each, COLLEAGUE, number)));
        const wanted = await shell(twin, script, number);
        const got = await patiently(box, script, number);
        const context = `${script}\n${got.stderr}\n${output}`;
        expect(got.code === 0, context).toBe(wanted.code === 0);
        const look = (await shell(twin, LOOK)).stdout;
        // A look in the very moment of a fast-forward may see half of it.
        await expect
          .poll(async () => (await shell(box, LOOK)).stdout, { message: context, timeout: 10_000 })
          .toBe(look);
      };

      box.agent(AGENT);
      const runs = [...kills, undefined].reduce(
        (earlier, kill) => earlier.then(() => run(kill)),
        Promise.resolve(),
      );
      try {
        for (const [number, [pause, script]] of steps.entries())
          await sleep(pause).then(() => step(script, number));
      } finally {
        await runs;
      }
      await step(STEPS.at(-1)!, steps.length);
      if (box.events('storyDone').length === 0) await run();
      await step('true', 0);
      expect(output).not.toMatch(/ended with an error|^\s+at .*\.js/m);
      await expectTicksToHold(box);
      await Promise.all([box.dispose(), twin.dispose()]);
    });
    await fc.assert(property, { ...RUNS, endOnFailure: true });
  },
  RUNS.numRuns * 30_000,
);

const REAL_GIT = which.sync('git');

function beforeEachGitCommand(box: Sandbox, script: string) {
  box.remove('../bin/git');
  box.write('../bin/git', `#!/bin/sh\n${script}\nexec ${REAL_GIT} "$@"`, 0o755);
}

test('a branch that the user makes in the midst of a fast-forward gets none of its files', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  const switches = `case "$*" in *"read-tree -m -u"*) (unset GIT_INDEX_FILE; ${REAL_GIT} switch -qc side 2> /dev/null) ;; esac`;
  beforeEachGitCommand(box, switches);
  await exits(0, box.startRun().result);
  expect([box.git('branch', '--show-current'), box.status(), box.subjects('main')]).toEqual([
    'side',
    '',
    ['feat(US-001): Cart'],
  ]);
});

test.for([1, 2, 3, 4, 5])('a switch back at look %i at the PRD builds no story twice', async (look) => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax', 'Invoice') });
  const switchTo = `${REAL_GIT} -C "${box.root}" switch -q`;
  box.git('branch', 'other');
  box.agent(`echo $$ > $RALPH_STORY_ID.txt; if [ $RALPH_STORY_ID = US-002 ]; then ${switchTo} other; fi`);
  const switches = `case "$*" in *merge-base*" HEAD "*) echo >> "${box.scratch}/looks"
    if [ $(wc -l < "${box.scratch}/looks") = ${look} ]; then ${switchTo} main; fi ;; esac`;
  beforeEachGitCommand(box, switches);
  await exits(0, box.startRun().result);
  expect([box.git('branch', '--show-current'), box.subjects('main')]).toEqual([
    'main',
    ['feat(US-001): Cart', 'feat(US-002): Tax', 'feat(US-003): Invoice'],
  ]);
});
