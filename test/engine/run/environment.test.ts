/** A project with no config, on a machine that may lack something. */
import { describe, expect, test } from 'vitest';
import { config, exits, prd, sandbox } from '../../support/sandbox';

const PNPM_PROJECT = { 'prd.md': prd('Cart', 'Tax'), '.gitignore': 'node_modules\n', 'pnpm-lock.yaml': '' };

describe('a worktree', () => {
  const withPnpm = (script: string, more = {}) => {
    const box = sandbox({ ...PNPM_PROJECT, ...more });
    box.write('../bin/pnpm', `#!/bin/sh\necho "$*" >> "$SCRATCH/installs"; ${script}\n`, 0o755);
    return box;
  };

  test("gets the lockfile's install, once for the agent and once for the checks", async () => {
    const box = withPnpm('mkdir node_modules');
    await exits(0, box.run('--isolation', 'worktree', '--check', 'test -d node_modules'));
    expect(box.read('../installs')).toBe('install --frozen-lockfile\n'.repeat(2));
  });

  test('goes on with one warning when that fails', async () => {
    const output = await exits(0, withPnpm('exit 1').run('--parallel', '2'));
    expect(output.match(/failed in a worktree/g)).toHaveLength(1);
  });

  test("passes a commit-msg hook that works only in the user's checkout", async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.write('.git/COMMIT_EDITMSG', 'Half a thought');
    box.hook('commit-msg', 'grep -q ^feat .git/COMMIT_EDITMSG && echo "Seen: yes" >> .git/COMMIT_EDITMSG');
    await exits(0, box.run('--isolation', 'worktree'));
    expect(box.git('log', '-1', '--format=%B')).toMatch(/^feat[^]*Seen: yes/);
    expect(box.read('.git/COMMIT_EDITMSG')).toBe('Half a thought');
  });

  test('names that failure as the cause of a check that fails', async () => {
    expect(
      (await withPnpm('exit 1').run('--parallel', '2', '--check', 'test -d node_modules')).output,
    ).toContain('likely because "pnpm install');
  });

  test('gets none where the config says so', async () => {
    const box = withPnpm('true', config({ worktree: { setup: [] } }));
    await exits(0, box.run('--isolation', 'worktree'));
    expect(box.exists('../installs')).toBe(false);
  });
});

describe('a program that is missing', () => {
  const manifest = JSON.stringify({
    scripts: { test: 'npm run unit', unit: 'tester --all' },
    devDependencies: { tester: '1' },
  });
  const project = () =>
    sandbox({ 'prd.md': prd('Cart'), 'package.json': manifest, 'package-lock.json': '{}' });

  test('in a check is named with its fix, by a run, which starts no agent', async () => {
    const box = project();
    const fix = 'The check "npm test" cannot start, because tester was not found. Install it.';
    expect((await box.run()).output.split(fix)).toHaveLength(2);
    expect(box.calls()).toEqual([]);
  });

  test('is left to the first story under baseline require', async () => {
    const box = project();
    await exits(1, box.run('--baseline', 'require', '--max-attempts', '1'));
    expect(box.prompts()[0]).toContain('tester: not found');
  });

  test('in a git hook is found before an agent starts', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.hook('pre-commit', 'lint-staged --quiet');
    const cause = 'The pre-commit hook cannot start, because lint-staged was not found';
    expect(await exits(2, box.ralph('doctor', '--agent-command', box.agentCommand))).toContain(cause);
    expect(await exits(2, box.run())).toContain(cause);
    expect(box.calls()).toEqual([]);
  });

  test('that a hook hides until the commit costs no attempt, and the work is kept', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.hook('pre-commit', 'tool=linter; "$tool"');
    expect(await exits(3, box.run())).toContain('because linter was not found');
    expect([box.calls().length, box.filesOf(box.refs()[0])]).toEqual([1, ['US-001.txt']]);
  });
});
