// Runs Ralph with the scripted agent on a throw-away copy of examples/recipes.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT, run } from './run.mjs';

const quoted = (path) => (process.platform === 'win32' ? `"${path}"` : `'${path.replaceAll("'", `'\\''`)}'`);

/** Leaves out what would steer Ralph, git or npm away from the copy. */
function environmentWith(home) {
  const isSteering = (name) => /^(RALPH_|GIT_|XDG_|npm_|MODEL$|AGENT_TIMEOUT$)/.test(name);
  const kept = Object.entries(process.env).filter(([name]) => !isSteering(name));
  return { ...Object.fromEntries(kept), HOME: home, USERPROFILE: home, npm_config_update_notifier: 'false' };
}

const sandbox = mkdtempSync(join(tmpdir(), 'ralph-demo-'));
const project = join(sandbox, 'recipes');
const home = join(sandbox, 'home');
mkdirSync(home);
cpSync(join(ROOT, 'examples', 'recipes'), project, { recursive: true });

const inProject = { cwd: project, env: environmentWith(home), stdio: 'inherit' };
const git = (...args) => run('git', args, inProject);
git('init', '--quiet', '--initial-branch=main');
git('config', 'user.name', 'Ralph Demo');
git('config', 'user.email', 'demo@example.com');
git('add', '.');
git('commit', '--quiet', '--message', 'Start the recipe book');

const agentCommand = [process.execPath, join(ROOT, 'examples', 'scripted-agent.mjs')].map(quoted).join(' ');
const ralphArgs = [join(ROOT, 'dist', 'cli.js'), 'run', '--agent-command', agentCommand];
console.log('The agent in this demo is a script, not a model. All else is real.\n');
const { status } = spawnSync(process.execPath, ralphArgs, inProject);

console.log('\n$ git log --oneline');
git('--no-pager', 'log', '--oneline');
console.log(`\nThe copy is in ${project}`);
process.exitCode = status ?? 1;
