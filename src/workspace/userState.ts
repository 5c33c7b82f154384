/** What the user has chosen for a project. It is kept outside the repository, where no agent's commit can change it. */
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { readText, writeState } from './files';
import type { Project } from './project';

export function userStateDir(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), '.local/state'), 'ralph');
}

export function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function choicePath({ root }: Pick<Project, 'root'>): string {
  return join(userStateDir(), 'sandbox', hashOf(root));
}

/** Undefined until the user has been asked. */
export function sandboxChoice(project: Pick<Project, 'root'>): boolean | undefined {
  const text = unlessSystemError(() => readText(choicePath(project)));
  return text === undefined ? undefined : text !== 'off';
}

export function saveSandboxChoice(project: Pick<Project, 'root'>, isOn: boolean): void {
  writeState(choicePath(project), isOn ? 'on' : 'off');
}
