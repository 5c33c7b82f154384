/** The processes of this machine, on Linux from /proc and elsewhere on POSIX from `ps`. */
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { unlessSystemError } from '../base/errors';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  name: string;
  /** Whether its environment holds this text. */
  hasMark(mark: string): boolean;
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
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  const { error, stdout } = spawnSync('/bin/ps', args, {
    encoding: 'utf8',
    env,
    maxBuffer: 256 * 1024 * 1024,
  });
  return error ? '' : stdout;
}

/** The name, then the fields after it, of a process that is no zombie. */
function procStat(pid: number): string[] | undefined {
  const stat = procFile(pid, 'stat');
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  return stat && fields[0] !== 'Z' ? [stat.slice(stat.indexOf('(') + 1, nameEnd), ...fields] : undefined;
}

export function listProcesses(): ProcessEntry[] {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') {
    const rows = ps('-AEww', '-o', 'pid=,ppid=,pgid=,stat=,command=').matchAll(
      /^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(\S+)(.*)$/gm,
    );
    return Array.from(rows, ([, pid, parent, group, program = '', rest = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      name: program.split('/').at(-1) ?? '',
      hasMark: (mark) => rest.includes(mark),
    }));
  }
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
      hasMark: (mark: string) => procFile(pid, 'environ').includes(mark),
    };
  });
}

/** The folder that a process works in, where the system tells. */
export function folderOf(pid: number): string | undefined {
  return orNothing(() => readlinkSync(`/proc/${pid}/cwd`)) || undefined;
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
  if (process.platform !== 'win32')
    return /^\s*[^Z\s]\S*\s+(.+)/.exec(ps('-o', 'stat=,lstart=', '-p', String(pid)))?.[1];
  return orNothing(() => String(process.kill(pid, 0))) || undefined;
}
