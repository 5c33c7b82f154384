import { readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../base/errors';
import type { Journal } from './journal';

export interface Retention {
  runs: number;
  bytes: number;
}

export const DEFAULT_RETENTION: Retention = { runs: 20, bytes: 500 * 1024 * 1024 };

/** Keeps the transcripts and pictures of the newest runs that fit. Returns the bytes freed. */
export function pruneTranscripts({ dir }: Journal, retention: Retention): number {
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
    const logs = names.filter((name) => /\.(?:log|pictures)$/.test(name)).map((name) => join(path, name));
    const files = logs.flatMap((log) =>
      log.endsWith('.log') ? log : readdirSync(log).map((name) => join(log, name)),
    );
    const bytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
    total += bytes;
    if (age < retention.runs && (age === 0 || total <= retention.bytes)) continue;
    for (const log of logs) rmSync(log, { recursive: true });
    if (logs.length === names.length) rmdirSync(path);
    freed += bytes;
  }
  return freed;
}
