/** The few calls into Windows that Node lacks. Without its native library, every function here does nothing. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../base/errors';
import { count } from '../base/text';
import type { FollowedTree } from './endTree';

type Handle = number | bigint;
type Call = (...args: (Handle | Buffer | null)[]) => Handle;

interface Koffi {
  load(library: string): {
    func(convention: string, name: string, result: string, parameters: string[]): Call;
  };
}

const SIGNATURES = {
  CreateJobObjectW: ['intptr', 'void *', 'void *'],
  SetInformationJobObject: ['int', 'intptr', 'int', 'void *', 'uint32'],
  QueryInformationJobObject: ['int', 'intptr', 'int', 'void *', 'uint32', 'void *'],
  AssignProcessToJobObject: ['int', 'intptr', 'intptr'],
  TerminateJobObject: ['int', 'intptr', 'uint32'],
  OpenProcess: ['intptr', 'uint32', 'int', 'uint32'],
  GetProcessTimes: ['int', 'intptr', 'void *', 'void *', 'void *', 'void *'],
  GetExitCodeProcess: ['int', 'intptr', 'void *'],
  CloseHandle: ['int', 'intptr'],
  SetThreadExecutionState: ['uint32', 'uint32'],
};
type Kernel = Record<keyof typeof SIGNATURES, Call>;

const ACCESS = { terminateAndSetQuota: 0x101, queryLimited: 0x1000 };
const STILL_ACTIVE = 259;
const JOB_LIMITS = { class: 9, size: 144, flagsAt: 16, killOnClose: 0x2000 };
const JOB_ACCOUNTING = { class: 1, size: 48, activeAt: 40 };
const AWAKE = { continuous: 0x8000_0000, system: 1 };
const GIVE_UP_MS = 4500;

let loaded: Kernel | undefined;

function kernel(): Kernel | undefined {
  const path = join(__dirname, 'native', `koffi-${process.arch}.node`);
  if (loaded ?? (process.platform !== 'win32' || !existsSync(path))) return loaded;
  const library = (createRequire(__filename)(path) as Koffi).load('kernel32.dll');
  const calls = Object.entries(SIGNATURES).map(([name, [result = '', ...parameters]]) => [
    name,
    library.func('__stdcall', name, result, parameters),
  ]);
  return (loaded = Object.fromEntries(calls) as Kernel);
}

function withProcess<T>(
  pid: number,
  access: number,
  use: (calls: Kernel, handle: Handle) => T,
): T | undefined {
  const calls = kernel();
  const handle = calls?.OpenProcess(access, 0, pid);
  if (!calls || !handle) return undefined;
  try {
    return use(calls, handle);
  } finally {
    calls.CloseHandle(handle);
  }
}

/** A job holds every descendant of a process, orphans included, and Windows ends them all if Ralph dies. */
export function followInJob(pid: number): FollowedTree | undefined {
  return withProcess(pid, ACCESS.terminateAndSetQuota, (calls, handle) => {
    const job = calls.CreateJobObjectW(null, null);
    const limit = (flags: number): void => {
      const limits = Buffer.alloc(JOB_LIMITS.size);
      limits.writeUInt32LE(flags, JOB_LIMITS.flagsAt);
      calls.SetInformationJobObject(job, JOB_LIMITS.class, limits, limits.length);
    };
    const countActive = (): number => {
      const accounts = Buffer.alloc(JOB_ACCOUNTING.size);
      calls.QueryInformationJobObject(job, JOB_ACCOUNTING.class, accounts, accounts.length, null);
      return accounts.readUInt32LE(JOB_ACCOUNTING.activeAt);
    };
    limit(JOB_LIMITS.killOnClose);
    if (!calls.AssignProcessToJobObject(job, handle)) return void calls.CloseHandle(job);
    return {
      end: () =>
        endAll(() => void calls.TerminateJobObject(job, 1), countActive).finally(() =>
          calls.CloseHandle(job),
        ),
      release() {
        limit(0);
        calls.CloseHandle(job);
        return Promise.resolve();
      },
    };
  });
}

/** Ralph must not say "Stopped" while an agent runs on. */
export async function endAll(
  terminate: () => void,
  countActive: () => number,
  giveUpMs = GIVE_UP_MS,
): Promise<void> {
  terminate();
  for (const started = Date.now(); countActive() > 0; await sleep(20))
    if (Date.now() - started > giveUpMs)
      throw new RalphError(
        `Windows would not end ${count(countActive(), 'process', 'processes')} that Ralph started. End them in the Task Manager.`,
      );
}

/** When the process was created, if it is running. */
export function creationTime(pid: number): string | undefined {
  return withProcess(pid, ACCESS.queryLimited, (calls, handle) => {
    const [code, created, ...otherTimes] = Array.from({ length: 5 }, () => Buffer.alloc(8)) as [
      Buffer,
      Buffer,
      ...Buffer[],
    ];
    calls.GetExitCodeProcess(handle, code);
    calls.GetProcessTimes(handle, created, ...otherTimes);
    return code.readUInt32LE() === STILL_ACTIVE ? created.toString('hex') : undefined;
  });
}

export function requireSystem(isRequired: boolean): void {
  kernel()?.SetThreadExecutionState(AWAKE.continuous + (isRequired ? AWAKE.system : 0));
}
