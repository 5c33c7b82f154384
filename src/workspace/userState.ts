/** What the user has chosen for a project. It is kept outside the repository, where no agent's commit can change it. */
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { readText, realPath, writeState } from './files';
import type { Project } from './project';
import { rmSync } from 'node:fs';
import type { SandboxMode } from './configSchema';

export function userStateDir(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), '.local/state'), 'ralph');
}

/** Holds the commands that have a key in them, for a run that is resumed. */
export function secretsDir(): string {
  return join(userStateDir(), 'secrets');
}

/** Never below a hidden folder such as `~/.cache`: Express serves no file from one, and many globs match none. */
export function allWorktreesDir(): string {
  const cache = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA;
  const isUsable = cache && !/[\\/]\./.test(realPath(cache));
  return realPath(isUsable ? join(cache, 'ralph') : join(homedir(), 'ralph-worktrees'));
}

export function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function choicePath({ root }: Pick<Project, 'root'>): string {
  return join(userStateDir(), 'sandbox', hashOf(root));
}

/** Undefined until the user has chosen. */
export function sandboxChoice(project: Pick<Project, 'root'>): SandboxMode | undefined {
  const text = unlessSystemError(() => readText(choicePath(project)));
  return text === undefined || text === 'off' ? text : 'full';
}

/** Without a mode, the default counts again. */
export function saveSandboxChoice(project: Pick<Project, 'root'>, mode: SandboxMode | undefined): void {
  if (mode) writeState(choicePath(project), mode);
  else rmSync(choicePath(project), { force: true });
}
