/**
 * One process works in a checkout at a time. Each contender leaves a claim and then looks for others, so two
 * can never both win. A claim counts only while its process lives, so a dead owner holds nothing.
 */
import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError, unlessMissing } from '../../base/errors';
import { birthOf } from '../../process/table';
import { readText, writeState } from '../../workspace/files';

/** A `run` takes up the stories that are queued while it works. An `operation`, such as a merge, does not. */
export type LockPurpose = 'run' | 'operation';

export interface LockOwner {
  pid: number;
  purpose: LockPurpose;
}

const TRIES = 6;

function claims(stateDir: string): (LockOwner & { path: string; isLive: boolean })[] {
  const dir = join(stateDir, 'locks');
  const names = unlessMissing(() => readdirSync(dir))?.filter((name) => name.endsWith('.lock')) ?? [];
  return names.map((name) => {
    const [path, pid] = [join(dir, name), Number.parseInt(name, 10)];
    const birth = birthOf(pid);
    const purpose = name.endsWith('.run.lock') ? 'run' : 'operation';
    return { path, pid, purpose, isLive: birth !== undefined && birth === readText(path) };
  });
}

export function lockOwnerOf(stateDir: string): LockOwner | undefined {
  return claims(stateDir).find((claim) => claim.isLive);
}

export function busyError({ pid }: LockOwner): RalphError {
  return new RalphError(
    `Another run is working in this checkout (process ${pid}). Wait for it, or stop it.`,
    { code: 'busy', pid },
  );
}

/** Returns the function that releases the lock. */
export async function acquireLock(stateDir: string, purpose: LockPurpose): Promise<() => void> {
  const path = join(stateDir, 'locks', `${process.pid}-${randomBytes(4).toString('hex')}.${purpose}.lock`);
  const release = (): void => rmSync(path, { force: true });

  for (let tries = 1; ; tries++) {
    writeState(path, birthOf(process.pid) ?? '');
    const others = claims(stateDir).filter((claim) => claim.path !== path);
    for (const dead of others.filter((claim) => !claim.isLive)) rmSync(dead.path, { force: true });
    const owner = others.find((claim) => claim.isLive);
    if (!owner) return release;
    release();
    if (tries === TRIES) throw busyError(owner);
    // Two that started together both step back, for different times.
    await sleep(10 + Math.random() * 60);
  }
}
