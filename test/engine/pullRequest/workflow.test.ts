/** Runs the commands of the GitHub Actions example, each job in a clone of its own. */
import { execFile } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { addressOf, useGitHub } from '../../support/github';
import { CLI, config, prd, sandbox } from '../../support/sandbox';

const { jobs } = parse(readFileSync('examples/github/ralph.yml', 'utf8'));

async function runWorkflow(files: Record<string, string>, ISSUE = '') {
  const box = sandbox(files);
  box.commit(config({ agentCommand: box.agentCommand }));
  const hub = await useGitHub(box);
  hub.issues.push({ number: 7, title: '$(touch pwned)' });
  box.write('../bin/ralph', `#!/bin/sh\nexec node '${CLI}' "$@"`, 0o755);
  const github = {
    GITHUB_RUN_ID: '1',
    GITHUB_REF_NAME: 'main',
    GITHUB_SHA: box.git('rev-parse', 'HEAD'),
    RUNNER_TEMP: box.scratch,
    GITHUB_OUTPUT: `${box.scratch}/output`,
    GITHUB_STEP_SUMMARY: `${box.scratch}/summary`,
  };
  let clones = 0;
  const runJob = async (job: string, env: object, artifact?: string) => {
    const cwd = `${box.scratch}/clone-${++clones}`;
    box.git(
      'clone',
      '-q',
      '-c',
      `core.sshCommand=${box.scratch}/ssh`,
      '-c',
      'ssh.variant=simple',
      addressOf('shop'),
      cwd,
    );
    if (artifact) cpSync(`${box.scratch}/clone-1/${artifact}`, `${cwd}/${artifact}`);
    for (const { name, run } of jobs[job].steps)
      if (run && !name.startsWith('Install'))
        await promisify(execFile)('bash', ['-e', '-c', run], { cwd, env: { ...box.env, ...github, ...env } });
  };
  await runJob('list', { ISSUE });
  for (const { path } of JSON.parse(box.read('../output').replace('prds=', ''))) {
    await runJob('build', { PRD: path }, ISSUE && path);
    await runJob('publish', { PRD: path });
    box.remove('../work');
  }
  return hub.pulls;
}

test('each PRD that has stories left gets a pull request', async () => {
  const pulls = await runWorkflow({
    'a.prd.md': prd('A'),
    'tasks/prd-b c.md': prd('Cart'),
    'done.prd.md': '- [x] Done\n',
  });
  expect(pulls.map(({ title }) => title)).toEqual(['Ralph: a.prd.md', 'Ralph: tasks/prd-b c.md']);
});

test('a label on an issue ends in a pull request that closes it', async () => {
  expect(await runWorkflow({ 'prd.md': prd('Other') }, '7')).toMatchObject([
    { body: expect.stringContaining('Closes shop/cart#7') },
  ]);
});

test('the job in which the agent runs never gets the token', () => {
  expect(JSON.stringify(jobs.build)).not.toMatch(/github\.token|GH_TOKEN|GITHUB_TOKEN|"permissions"/);
  expect(jobs.build.steps[0].with['persist-credentials']).toBe(false);
});
