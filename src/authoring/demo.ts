import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { shellWord } from '../base/text';
import { git } from '../git/git';
import { writeText } from '../workspace/files';

/** A shell command that runs Node, also where the only Node is the one inside the editor. */
function node(...args: string[]): string {
  const isWindows = process.platform === 'win32';
  if (which.sync('node', { nothrow: true })) return ['node', ...args].map(shellWord).join(' ');
  return `${isWindows ? 'set ELECTRON_RUN_AS_NODE=1&& ' : 'ELECTRON_RUN_AS_NODE=1 '}${[process.execPath, ...args].map(shellWord).join(' ')}`;
}

/** Makes a throw-away repository of the example project, set up for the scripted agent. Returns its path. */
export async function createDemo(examples: string): Promise<string> {
  const root = join(realpathSync(mkdtempSync(join(tmpdir(), 'ralph-demo-'))), 'recipes');
  cpSync(join(examples, 'recipes'), root, { recursive: true });
  const config = { agentCommand: node(join(examples, 'scripted-agent.mjs')), checks: [node('--test')] };
  writeText(join(root, '.ralph/config.json'), `${JSON.stringify(config, null, 2)}\n`);
  await git(root, ['init', '--quiet', '--initial-branch=main']);
  const settings = {
    'user.name': 'Ralph Demo',
    'user.email': 'demo@example.com',
    'commit.gpgSign': 'false',
    'core.hooksPath': '.git/hooks',
  };
  for (const [key, value] of Object.entries(settings)) await git(root, ['config', key, value]);
  await git(root, ['add', '--all']);
  await git(root, ['commit', '--quiet', '--message', 'Start the recipe book']);
  return root;
}
