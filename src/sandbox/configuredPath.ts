import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Project } from '../workspace/project';

/** A path as the config's `sandbox` lists spell it. */
export function configuredPath({ folder }: Project, name: string): string {
  return resolve(folder, name.replace(/^~(?=\/|$)/, homedir()));
}
