import { spawnSync } from 'node:child_process';

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prd, type Sandbox, sandbox, WRITES_FILE } from '../../support/sandbox';
import { APPROVES, byRole } from '../../support/verdicts';

const RUNS = { seed: Number(process.env.LANDING_SEED ?? 1), numRuns: Number(process.env.LANDING_RUNS ?? 15) };

/** What the agent does, and the check that then needs it. */
const EDITS: [string, string][] = [
  ['echo more >> app.js', 'grep -q more app.js'],
  ['echo x > new.local', 'test -e new.local'],
  ['echo x > spare.local', 'true'],
  ['echo x > mine.local', 'true'],
  ['echo hidden.js >> .gitignore; echo x > hidden.js', 'test -e hidden.js'],
  [
    `echo excluded.js >> "$(git rev-parse --git-path info/exclude)"; echo x > excluded.js`,
    'test -e excluded.js',
  ],
  [`echo '!freed.local' >> .gitignore; echo x > freed.local`, 'test -e freed.local'],
  [': > .gitignore', 'true'],
  ['chmod +x tool.sh', 'test -x tool.sh'],
  ['echo x > new.sh; chmod +x new.sh', 'test -x new.sh'],
  ['git mv old.js renamed.js', 'test -e renamed.js -a ! -e old.js'],
  ['rm -rf part; mkdir part; echo x > part/a', 'test -e part/a'],
  ['ln -sf app.js link', 'test -e link'],
  ['git rm -q --cached data.txt', 'test -e data.txt'],
  ['echo x > forced.local; git add -f forced.local', 'test -e forced.local'],
  ['git update-index --assume-unchanged flag.txt; echo on > flag.txt', 'grep -q on flag.txt'],
  [`echo x > ':(top)* -é"'`, `test -e ':(top)* -é"'`],
  [`echo x > "$(printf 'a\\nb\\377')"`, `test -e "$(printf 'a\\nb\\377')"`],
  ['git add -A; git commit -qnm Work', 'true'],
];

const HOOKS: [string, string][] = [
  ['pre-commit', 'grep -q formatted app.js || { echo formatted >> app.js; git add app.js; }'],
  ['pre-commit', 'echo bad > app.js; git add app.js'],
  ['pre-commit', 'git update-index --cacheinfo 100644,$(echo bad | git hash-object -w --stdin),app.js'],
  ['commit-msg', 'echo "Change-Id: 1" >> "$1"'],
  ['post-commit', 'echo bad > app.js; git -c core.hooksPath=/dev/null commit -q --amend --no-edit app.js'],
];

const SETTINGS = [
  'core.autocrlf=input',
  'core.safecrlf=true',
  'core.fileMode=false',
  'core.splitIndex=true',
  'core.untrackedCache=true',
  'status.showUntrackedFiles=no',
  'diff.renames=copies',
  'diff.noprefix=true',
  'color.ui=always',
  'merge.ff=false',
];

/** What the user does meanwhile. Each writes the line "by the user". */
const USER_STEPS = [
  'echo by the user >> mine.txt; git commit -qm Mine mine.txt',
  'echo by the user > added.txt; git add added.txt; git commit -qm Mine added.txt',
  'echo by the user > added.txt; git add added.txt; git commit -q --amend -m Mine added.txt',
  'echo by the user >> mine.txt; echo bad > rule.txt; git commit -qm Mine mine.txt rule.txt',
  'echo by the user >> mine.txt',
  'echo by the user > added.txt; git add added.txt',
];

const scenario = fc.record({
  isolation: fc.constantFrom('branch', 'worktree'),
  edits: fc.subarray(EDITS, { maxLength: 4 }),
  hooks: fc.subarray(HOOKS, { maxLength: 1 }),
  settings: fc.subarray(SETTINGS, { maxLength: 4 }),
  userStep: fc.constantFrom(...USER_STEPS),
  moment: fc.constantFrom('agent', 'check', 'review', 'hook'),
});

const shell = (box: Sandbox, script: string, cwd = box.root) =>
  spawnSync('sh', ['-c', script], { cwd, env: box.env, encoding: 'utf8' });

/** Their files, their commits, and the refs and folders that Ralph has named. */
function holds(box: Sandbox, output: string, text: string) {
  const refs = ['--branches', ...box.refs().filter((ref) => output.includes(ref))];
  const folders = output.match(/\/\S+\/copies\/[\w/-]+/g) ?? [];
  const search = `grep -rs --exclude-dir=.git '${text}' . ${folders.join(' ')} | grep -q . ||
    git grep -q '${text}' $(git rev-list ${refs.join(' ')})`;
  return shell(box, search).status === 0;
}

test(
  "a done story's commit passes its checks in a fresh clone, and nothing of the user's is lost",
  async () => {
    const ends = { done: 0, other: 0 };
    const property = fc.asyncProperty(
      scenario,
      async ({ isolation, edits, hooks, settings, userStep, moment }) => {
        const box = sandbox({
          'prd.md': prd('Cart'),
          '.gitignore': '*.local\n',
          ...Object.fromEntries(
            'app.js old.js tool.sh part data.txt flag.txt mine.txt rule.txt'
              .split(' ')
              .map((name) => [name, 'ok\n']),
          ),
        });
        box.write('mine.local', 'never committed\n');

        for (const setting of settings) box.git('config', ...setting.split('='));

        // The user acts once, in their own checkout and with their own environment, while Ralph waits for this step.
        box.write(
          '../user.sh',
          `git() { command git -c core.hooksPath=/dev/null "$@"; }; cd '${box.root}'; ${userStep}`,
        );
        const user =
          'mkdir "$SCRATCH/acted" 2>/dev/null && env -i PATH="$PATH" HOME="$HOME" sh "$SCRATCH/user.sh"';
        const at = (step: string) => (step === moment ? `${user}; true` : 'true');
        const check = ['grep -q ok app.js', 'grep -q ok rule.txt', ...edits.map(([, needs]) => needs)].join(
          ' && ',
        );
        box.write('../check.sh', `test -e US-001.txt || exit 0; ${at('check')}; ${check}`);
        box.hook('prepare-commit-msg', at('hook'));
        for (const [name, script] of hooks) box.hook(name, script);
        const build = [WRITES_FILE, at('agent'), ...edits.map(([edit]) => edit), 'true'].join('\n');
        box.agent(byRole(build, `${at('review')}; ${APPROVES}`));

        const flags = ['--isolation', isolation, '--review', 'story', '--max-attempts', '1'];
        const { output } = await box.run(...flags, '--check', 'sh "$SCRATCH/check.sh"');
        expect(output).not.toMatch(/ended with an error|^\s+at .*\.js/m);

        const [done] = box.events('storyDone') as { commit: string }[];
        ends[done ? 'done' : 'other']++;
        if (done) {
          const clone = `git clone -q project clone; cd clone; git checkout -q ${done.commit} && test -e US-001.txt`;
          expect(shell(box, `${clone} && ${check}`, box.scratch).status, output).toBe(0);
        } else expect(box.read('prd.md') + box.git('show', 'main:prd.md'), output).not.toContain('[x]');
        if (box.exists('../acted')) expect(holds(box, output, 'by the user'), output).toBe(true);
        expect(holds(box, output, 'never committed'), output).toBe(true);
        expect(box.git('log', '--branches', '-Snever committed'), output).toBe('');
      },
    );
    await fc.assert(property, { ...RUNS, endOnFailure: true });
    expect(Math.min(ends.done, ends.other)).toBeGreaterThan(0);
  },
  RUNS.numRuns * 15_000,
);
