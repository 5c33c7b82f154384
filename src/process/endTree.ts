import { setTimeout as sleep } from 'node:timers/promises';
import { unlessSystemError } from '../base/errors';
import { endTreeOnWindows } from './endTreeOnWindows';
import { listProcesses } from './table';

export interface Tree {
  /** The processes that Ralph started. On POSIX each leads its own group. */
  roots: readonly number[];
  /** Text in the environment of every descendant. It finds orphans that left for their own session. */
  mark: string;
  /** When the first root was started. */
  since?: number;
  hasExited?: boolean;
  /** How long the processes may take to end by themselves. */
  patienceMs?: number;
}

const GRACE_MS = 2000;
const GIVE_UP_MS = 4500;

/** Asks every process of the tree to end, and kills those that have not after a short grace. Says whether it saw any. */
export async function endTree(tree: Tree): Promise<boolean> {
  if (process.platform === 'win32') {
    await endTreeOnWindows(tree.roots, tree.hasExited ?? false, tree.since ?? Date.now());
    return false;
  }
  const started = performance.now() + (tree.patienceMs ?? 0);
  const asked = new Set<number>();
  // Looking again catches children that were born meanwhile, and those whose parent has just died.
  for (let alive = members(tree, []); alive.length > 0; alive = members(tree, alive)) {
    const elapsed = performance.now() - started;
    if (elapsed > GIVE_UP_MS) break;
    for (const pid of elapsed < 0 ? [] : alive) {
      if (elapsed > GRACE_MS) send(pid, 'SIGKILL');
      else if (!asked.has(pid)) send(pid, 'SIGTERM');
      asked.add(pid);
    }
    await sleep(Math.min(100, 10 + Math.max(0, elapsed) / 2));
  }
  return asked.size > 0;
}

function members({ roots, mark }: Tree, known: readonly number[]): number[] {
  const all = listProcesses().filter(({ pid }) => pid !== process.pid);
  const seeds = all.filter(
    (each) => known.includes(each.pid) || roots.includes(each.group) || each.hasMark(mark),
  );
  const found = new Set(seeds.map(({ pid }) => pid));
  for (const pid of found) for (const child of all) if (child.parent === pid) found.add(child.pid);
  return [...found];
}

/** The process may have ended already. */
function send(pid: number, signal: NodeJS.Signals): void {
  unlessSystemError(() => process.kill(pid, signal));
}
