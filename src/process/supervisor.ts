import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GIT_GRACE_MS } from '../git/git';
import { realPath } from '../workspace/files';
import type { Confinement } from './confinement';
import { endTree, type Tree } from './endTree';
import { listProcesses } from './table';

/** The variable's name is the mark, so a Ralph that an agent starts passes the outer mark on as well. */
function markOf(runId: string): string {
  return `RALPH_MARK_${runId.replace(/\W/g, '_').toUpperCase()}`;
}

function gitMarkOf(runId: string): string {
  return `${markOf(runId)}_GIT`;
}

/** Ends whatever a run that is over has left running, and says whether there was anything. */
export async function endLeftovers(runId: string, tree: Partial<Tree> = {}): Promise<boolean> {
  const ended = await Promise.all([
    endTree({ roots: [], ...tree, mark: `${markOf(runId)}=` }),
    // Git is better left to finish what it is writing.
    endTree({ roots: [], mark: `${gitMarkOf(runId)}=`, patienceMs: GIT_GRACE_MS }),
  ]);
  return ended[0];
}

/** Whether one of these runs has started this process, through an agent, a check or a hook. */
export function isStartedBy(runIds: Iterable<string>): boolean {
  const marks = new Set(Array.from(runIds, markOf));

  if (Object.keys(process.env).some((name) => marks.has(name))) return true;
  // A process may have cleared its environment, but its parents still carry the mark of the latest run.
  const latest = [...marks].at(-1);
  const processes = new Map(listProcesses().map((each) => [each.pid, each]));
  for (
    let parent = processes.get(process.ppid);
    parent && latest;
    parent = parent.pid > 1 ? processes.get(parent.parent) : undefined
  )
    if (parent.hasMark(`${latest}=`)) return true;
  return false;
}

/** Marks the commands of one run, and keeps a watchdog that ends them if Ralph dies. */
export class Supervisor {
  sandbox?: Confinement;
  private watchdog?: ChildProcess;
  private folder?: string;
  private commands = 0;

  constructor(
    readonly runId: string,
    /** Where a fast-forward is recorded, which the watchdog finishes so that the user's index is not left locked. */
    private readonly moveRecord?: string,
  ) {}

  /** A variable for one command's environment. */
  nextMark(): { name: string; value: string } {
    this.watchdog ??= this.startWatchdog();
    return { name: markOf(this.runId), value: `${++this.commands}.` };
  }

  /** A variable for the environment of Ralph's own git commands. */
  gitMark(): NodeJS.ProcessEnv {
    this.watchdog ??= this.startWatchdog();
    return { [gitMarkOf(this.runId)]: '1' };
  }

  report(change: '+' | '-', pid: number): void {
    this.watchdog?.stdin?.write(`${change}${pid}\n`);
  }

  /** A temporary folder that goes with the run, also if Ralph dies. */
  scratch(): string {
    if (this.folder) return this.folder;
    this.folder = realPath(mkdtempSync(join(tmpdir(), 'ralph-')));
    (this.watchdog ??= this.startWatchdog()).stdin?.write(`*${this.folder}\n`);
    return this.folder;
  }

  close(): void {
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
    this.watchdog?.stdin?.end('done\n');
    this.watchdog = undefined;
  }

  private startWatchdog(): ChildProcess {
    const watchdog = spawn(
      process.execPath,
      [join(__dirname, 'watchdog.js'), this.runId, this.moveRecord ?? ''],
      {
        cwd: tmpdir(),
        // In desktop VS Code, execPath is the editor itself.
        env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '' },
        stdio: ['pipe', 'ignore', 'ignore'],
        detached: true,
        windowsHide: true,
      },
    );
    // Without it the run still works, and the next one ends this one's leftovers.
    watchdog.on('error', () => undefined).stdin.on('error', () => undefined);
    watchdog.unref();
    return watchdog;
  }
}

/** In lower case and in order of time, so that it fits a ref, a folder and any commit-msg hook. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  return `${time.replace('T', '-')}-${randomBytes(2).toString('hex')}`;
}
