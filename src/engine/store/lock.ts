/**
 * One run per checkout. Each contender leaves a claim and then looks for others, so two can never both
 * win; and a claim counts only while its process lives, so a dead owner holds nothing.
 */
import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError, unlessMissing } from '../../base/errors';
import { birthOf } from '../../process/table';
import { readText, writeState } from '../../workspace/files';
import type { Journal } from './journal';

const TRIES = 6;

function claims(stateDir: string): { path: string; pid: number; isLive: boolean }[] {
  const dir = join(stateDir, 'locks');
  const names = unlessMissing(() => readdirSync(dir))?.filter((name) => name.endsWith('.lock')) ?? [];
  return names.map((name) => {
    const [path, pid] = [join(dir, name), Number.parseInt(name, 10)];
    const birth = birthOf(pid);
    return { path, pid, isLive: birth !== undefined && birth === readText(path) };
  });
}

/** The process that is working in this checkout, if any. */
export function lockOwner(stateDir: string): number | undefined {
  return claims(stateDir).find((claim) => claim.isLive)?.pid;
}

export class BusyError extends RalphError {
  constructor(pid: number) {
    super(
      `Another run is working in this checkout (process ${pid}). Wait for it, or end it with "ralph stop".`,
    );
  }
}

/** Returns the function that releases the lock. */
async function acquireLock(stateDir: string): Promise<() => void> {
  const path = join(stateDir, 'locks', `${process.pid}-${randomBytes(4).toString('hex')}.lock`);
  const release = (): void => rmSync(path, { force: true });

  for (let tries = 1; ; tries++) {
    writeState(path, birthOf(process.pid) ?? '');
    const others = claims(stateDir).filter((claim) => claim.path !== path);
    for (const dead of others.filter((claim) => !claim.isLive)) rmSync(dead.path, { force: true });
    const owner = others.find((claim) => claim.isLive);
    if (!owner) return release;
    release();
    if (tries === TRIES) throw new BusyError(owner.pid);
    // Two that started together both step back, for different times.
    await sleep(10 + Math.random() * 60);
  }
}

export async function withLock<T>(stateDir: string, work: () => Promise<T>): Promise<T> {
  const release = await acquireLock(stateDir);
  try {
    return await work();
  } finally {
    release();
  }
}

/** The latest run has not ended, and its process is alive. */
export function isLive(journal: Journal | undefined): boolean {
  if (!journal) return false;
  journal.sync();
  if (!journal.state.run || journal.state.run.end) return false;
  if (lockOwner(journal.dir) !== undefined) return true;
  // It may have ended since the first look, and must not pass for one that broke off.
  journal.sync();
  return false;
}

/** Returns false if the run is still at work after this long. */
export async function waitForEnd(journal: Journal, seconds: number): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (lockOwner(journal.dir) !== undefined && Date.now() < deadline) await sleep(50);
  return lockOwner(journal.dir) === undefined;
}
