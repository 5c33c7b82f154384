/** The processes of this machine, on Linux from /proc and elsewhere on POSIX from `ps`. */
import { execFile, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { unlessSystemError } from '../base/errors';
import { creationTime } from './windows';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  name: string;
  /** Whether its environment holds this text. */
  hasMark(mark: string): boolean;
  commandLine(): string;
}

/** A process may end, or belong to someone else, at any moment. */
function orNothing(read: () => string): string {
  return unlessSystemError(read) ?? '';
}

function procFile(pid: number, name: string): string {
  return orNothing(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'));
}

/** It prints nothing about a process that has ended. */
function ps(...args: string[]): string {
  const { error, stdout } = spawnSync('/bin/ps', args, psOptions());
  return error ? '' : stdout;
}

function psOptions(): { encoding: 'utf8'; env: NodeJS.ProcessEnv; maxBuffer: number } {
  return { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 256 * 1024 * 1024 };
}

const PS_TABLE = ['-AEww', '-o', 'pid=,ppid=,pgid=,stat=,command='];

export function parsePsTable(text: string): ProcessEntry[] {
  const rows = text.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(\S+)(.*)$/gm);
  return Array.from(rows, ([, pid, parent, group, program = '', rest = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    name: program.split('/').at(-1) ?? '',
    hasMark: (mark) => rest.includes(mark),
    commandLine: () => program + rest,
  }));
}

/** From `ps`, without holding up the editor. */
export function listProcessesSoon(): Promise<ProcessEntry[]> {
  return new Promise((done) =>
    execFile('/bin/ps', PS_TABLE, psOptions(), (_, text) => done(parsePsTable(text))),
  );
}

/** The name, then the fields after it, of a process that is no zombie. */
function procStat(pid: number): string[] | undefined {
  const stat = procFile(pid, 'stat');
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  return stat && fields[0] !== 'Z' ? [stat.slice(stat.indexOf('(') + 1, nameEnd), ...fields] : undefined;
}

const EXEC = { tries: 20, pauseMs: 5 };

/** While a process changes to another program, Linux shows it with no environment. It is busy during that moment. */
function environmentOf(pid: number): string {
  for (let tries = 0; ; tries++) {
    const isBusy = tries === 0 || /[RD]/.test(procStat(pid)?.[1] ?? '');
    const text = unlessSystemError(() => readFileSync(`/proc/${pid}/environ`, 'utf8'));
    if (text !== '' || !isBusy || tries === EXEC.tries) return text ?? '';
    if (tries > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, EXEC.pauseMs);
  }
}

export function listProcesses(): ProcessEntry[] {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') return parsePsTable(ps(...PS_TABLE));
  return readdirSync('/proc').flatMap((entry) => {
    const pid = Number(entry);
    const [name, , parent, group] = (pid > 0 && procStat(pid)) || [];
    // The kernel's own threads are in no group.
    if (name === undefined || (parent === '2' && group === '0')) return [];
    return {
      pid,
      parent: Number(parent),
      group: Number(group),
      name,
      hasMark: (mark: string) => environmentOf(pid).includes(mark),
      commandLine: () => procFile(pid, 'cmdline').replaceAll('\0', ' '),
    };
  });
}

/** The folder that a process works in, where the system tells. */
export function folderOf(pid: number): string | undefined {
  if (process.platform === 'linux') return orNothing(() => readlinkSync(`/proc/${pid}/cwd`)) || undefined;
  const { error, stdout } = spawnSync(
    '/usr/sbin/lsof',
    ['-a', '-p', String(pid), '-d', 'cwd', '-Fn'],
    psOptions(),
  );
  return error ? undefined : /^n(.+)/m.exec(stdout)?.[1];
}

/** Tells this process from a later one with the same ID. Undefined when it is not running. */
export function birthOf(pid: number): string | undefined {
  if (process.platform === 'linux') {
    const startTicks = procStat(pid)?.[20];
    return (
      startTicks &&
      `${orNothing(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8')).trim()} ${startTicks}`
    );
  }
  return process.platform === 'win32' ? creationTime(pid) : birthByPs(pid);
}

const ASK_AGAIN_MS = 5000;
const births = new Map<number, { birth?: string; at: number }>();

/** The editor asks five times a second. A process that is still there is rarely another one so soon. */
export function birthByPs(pid: number): string | undefined {
  if (unlessSystemError(() => process.kill(pid, 0)) === undefined) return void births.delete(pid);
  const known = births.get(pid);
  if (known && Date.now() - known.at < ASK_AGAIN_MS) return known.birth;
  const birth = /^\s*[^Z\s]\S*\s+(.+)/.exec(ps('-o', 'stat=,lstart=', '-p', String(pid)))?.[1];
  births.set(pid, { birth, at: Date.now() });
  return birth;
}
