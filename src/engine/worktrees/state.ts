/** What Ralph remembers of a worktree between runs. */
import { join } from 'node:path';
import * as z from 'zod/mini';
import { tryParseJson } from '../../base/json';
import { readText, writeState } from '../../workspace/files';
import { stateFolderOf } from './location';

const texts = z.array(z.string());

const stateSchema = z.object({
  /** The user's checkout, and the project's folder in it. */
  checkout: z.string(),
  folder: z.string(),
  port: z.number(),
  /** False while it is being made or set up. */
  isWhole: z.boolean(),
  /** It holds a story's work that is saved nowhere else yet. */
  holdsWork: z.boolean(),
  /** For each step of the set-up, a hash of all that it depends on. */
  steps: z.record(z.string(), z.string()),
  /** What the set-up has written, apart from packages. */
  outputs: texts,
  /** Those, the packages and the copies of the user's files. */
  localPaths: texts,
  teardown: texts,
});

export type WorktreeState = z.output<typeof stateSchema>;

export function statePathOf(worktreeRoot: string): string {
  return join(stateFolderOf(worktreeRoot), 'state.json');
}

export function readWorktreeState(worktreeRoot: string): WorktreeState | undefined {
  return stateSchema.safeParse(tryParseJson(readText(statePathOf(worktreeRoot)) ?? '')).data;
}

export function writeWorktreeState(worktreeRoot: string, state: WorktreeState): void {
  writeState(statePathOf(worktreeRoot), JSON.stringify(state));
}
