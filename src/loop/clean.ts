/** Old state: transcripts go by themselves, and kept work only when a person says so. */
import { readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../git/git';
import { unlessMissing } from '../workspace/errors';
import type { Journal } from './journal/journal';

export interface Allowance {
  runs: number;
  bytes: number;
}

export const USUAL_ALLOWANCE: Allowance = { runs: 20, bytes: 500 * 1024 * 1024 };

/** Keeps the transcripts of the newest runs that fit. Returns the bytes freed. */
export function pruneTranscripts({ dir }: Journal, allowance: Allowance): number {
  const runs = (unlessMissing(() => readdirSync(join(dir, 'runs'))) ?? []).map((name) =>
    join(dir, 'runs', name),
  );
  const newestFirst = runs
    .map((path) => ({ path, time: statSync(path).birthtimeMs }))
    .sort((a, b) => b.time - a.time || b.path.localeCompare(a.path));
  let [total, freed] = [0, 0];
  for (const [age, { path }] of newestFirst.entries()) {
    // The folder may also hold a PRD as an agent changed it, which is work and stays.
    const names = readdirSync(path);
    const logs = names.filter((name) => name.endsWith('.log')).map((name) => join(path, name));
    const bytes = logs.reduce((sum, log) => sum + statSync(log).size, 0);
    total += bytes;
    if (age < allowance.runs && (age === 0 || total <= allowance.bytes)) continue;
    for (const log of logs) rmSync(log);
    if (logs.length === names.length) rmdirSync(path);
    freed += bytes;
  }
  return freed;
}

/** The refs of this checkout's runs that hold work which no story is waiting to take up. */
export async function spareRefs(root: string, { state }: Journal): Promise<string[]> {
  const waiting = [...state.stories.values()].filter(
    (story) => story.resumesKept === true || story.awaits === 'work',
  );
  const needed = new Set(waiting.map(({ kept }) => kept?.ref));
  const refs = (await git(root, ['for-each-ref', '--format=%(refname)', 'refs/ralph'])).split('\n');
  return refs.filter((ref) => state.runIds.has(ref.split('/')[3] ?? '') && !needed.has(ref));
}

export async function deleteRefs(root: string, refs: readonly string[]): Promise<void> {
  await git(root, ['update-ref', '--stdin'], { input: refs.map((ref) => `delete ${ref}\n`).join('') });
}
