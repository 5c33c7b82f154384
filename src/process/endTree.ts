import { setTimeout as sleep } from 'node:timers/promises';
import { unlessSystemError } from '../base/errors';
import type { ProcessEntry } from './table';
import { listProcesses, listProcessesSoon } from './table';
import { followInJob } from './windows';

export interface Tree {
  /** The processes that Ralph started. On POSIX each leads its own group. */
  roots: readonly number[];
  /** Text in the environment of every descendant. It finds orphans that left for their own session. */
  mark: string;
  /** How long the processes may take to end by themselves. */
  patienceMs?: number;
}

const GRACE_MS = 2000;
const GIVE_UP_MS = 4500;

export interface FollowedTree {
  end(): Promise<unknown>;
  /** Lets whatever is left run on. */
  release(): Promise<void>;
}

const SAMPLE_MS = 2000;

/** Keeps track of a process that has just been started, and of all that it starts. */
export function followTree(pid: number, mark: string): FollowedTree {
  if (process.platform === 'win32')
    return (
      followInJob(pid) ?? {
        end: () => Promise.resolve(send(pid, 'SIGKILL')),
        release: () => Promise.resolve(),
      }
    );

  // macOS hides the environment of Apple's own programs, so an orphan among them is known only by its group.
  let roots = [pid];
  const sample = async (): Promise<void> =>
    void (roots = [pid, ...groupsOf({ roots, mark }, await listProcessesSoon())]);
  const timer = process.platform === 'darwin' ? setInterval(() => void sample(), SAMPLE_MS) : undefined;
  const release = (): Promise<void> => Promise.resolve(clearInterval(timer));
  return { release, end: () => release().then(() => endTree({ roots, mark })) };
}

export function groupsOf(tree: Tree, all: readonly ProcessEntry[]): number[] {
  const pids = new Set(members(tree, [], all));
  const own = all.find(({ pid }) => pid === process.pid)?.group;
  return [...new Set(all.flatMap(({ pid, group }) => (pids.has(pid) && group !== own ? group : [])))];
}

/** Asks every process of the tree to end, and kills those that have not after a short grace. Says whether it saw any. */
export async function endTree(tree: Tree): Promise<boolean> {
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

function members(
  { roots, mark }: Tree,
  known: readonly number[],
  table: readonly ProcessEntry[] = listProcesses(),
): number[] {
  const all = table.filter(({ pid }) => pid !== process.pid);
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
