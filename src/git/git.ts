/** Runs git's plumbing. simple-git sleeps 50 ms whenever git prints nothing, which plumbing mostly does. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, RalphError, unlessSystemError } from '../base/errors';
import { decodePaths, encodePaths } from './paths';
import { gitEnvironment, NO_HOOKS, PINNED_SETTINGS, PINNED_VARIABLES } from './pinnedSettings';

export interface GitOptions {
  input?: string | Buffer;
  /** A private index to use in place of the checkout's. */
  index?: string;
  env?: NodeJS.ProcessEnv;
  /** By default Ralph pins the settings that it depends on, and runs no hook. */
  settings?: 'pinned' | 'as-configured';
  /** Gets the output piece by piece, in place of the result. False means that it has had enough. */
  onOutput?: (bytes: Buffer) => boolean | undefined;
}

export class GitError extends RalphError {
  constructor(
    args: readonly string[],
    readonly output: string,
  ) {
    super(`git ${args.find((arg) => /^[a-z][a-z-]+$/.test(arg)) ?? ''} failed: ${output.trim()}`);
  }
}

interface GitScope {
  signal: AbortSignal;
  /** Marks each git process, so that it can be found after a crash. */
  env?: NodeJS.ProcessEnv;
}

const scopes = new AsyncLocalStorage<GitScope>();

/** Lets this signal end any git command that `work` runs. */
export function withStoppableGit<T>(scope: GitScope, work: () => Promise<T>): Promise<T> {
  return scopes.run({ ...scope, env: { ...gitEnvironment(), ...scope.env } }, work);
}

export function gitStopSignal(): AbortSignal | undefined {
  return scopes.getStore()?.signal;
}

/** After a stop each command may take this long, which lets Ralph keep the work unless git hangs. */
export const GIT_GRACE_MS = 2500;
const LOCK_RETRIES = 20;

export async function gitBytes(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<Buffer> {
  for (let retries = 0; ; retries++) {
    const { code, stdout, stderr } = await start(cwd, args, options);
    if (code === 0) return stdout;
    // An editor's own git calls hold the index for a moment, all day long.
    if (!/\.lock'?: File exists/.test(stderr) || retries === LOCK_RETRIES)
      throw new GitError(args, stderr || stdout.toString());
    await sleep(100);
  }
}

/** Git's output, without its last line break. Any exit code but 0 throws a `GitError`. */
export async function git(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return decodePaths(await gitBytes(cwd, args, options)).replace(/\n$/, '');
}

/** For questions that git answers "no" to by failing. */
export async function unlessRefused<T>(command: Promise<T>): Promise<T | undefined> {
  try {
    return await command;
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

const SETTINGS = {
  pinned: [...PINNED_SETTINGS, ...NO_HOOKS],
  'as-configured': [],
};

function start(
  cwd: string,
  args: readonly string[],
  { input, index, env, settings = 'pinned', onOutput }: GitOptions,
): Promise<{ code: number | null; stdout: Buffer; stderr: string }> {
  const scope = scopes.getStore();
  return new Promise((resolve, reject) => {
    const child = spawn('git', [...SETTINGS[settings], ...args], {
      cwd,
      env: { ...(scope?.env ?? gitEnvironment()), ...PINNED_VARIABLES, ...env, GIT_INDEX_FILE: index },
      // In its own group, git is not cut off halfway through a restore by Ctrl+C.
      detached: scope !== undefined && process.platform !== 'win32',
      windowsHide: true,
    });
    const stdout: Buffer[] = [];
    let stderr = '';
    let hasEnough = false;
    let graceTimer: NodeJS.Timeout | undefined;
    const onStop = (): void => {
      graceTimer = setTimeout(() => {
        endGit(child);
        reject(scope?.signal.reason as Error);
      }, GIT_GRACE_MS);
    };
    if (scope?.signal.aborted) onStop();
    else scope?.signal.addEventListener('abort', onStop);

    child.stdout.on('data', (bytes: Buffer) => {
      if (!onOutput) stdout.push(bytes);
      else if ((hasEnough ||= onOutput(bytes) === false)) child.stdout.destroy();
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-8000)));
    child.stdin.on('error', () => undefined).end(typeof input === 'string' ? encodePaths(input) : input);
    child.on('error', (error) => {
      reject(
        codeOf(error) === 'ENOENT'
          ? new RalphError(`Ralph could not start git in ${cwd}. Install git, and put it on the PATH.`)
          : error,
      );
    });
    child.on('close', (code) => {
      clearTimeout(graceTimer);
      scope?.signal.removeEventListener('abort', onStop);
      resolve({ code: hasEnough ? 0 : code, stdout: Buffer.concat(stdout), stderr });
    });
  });
}

/** With its filters and hooks. SIGTERM comes first, on which git removes its lock files. */
function endGit(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined || process.platform === 'win32') return void child.kill();
  unlessSystemError(() => process.kill(-pid, 'SIGTERM'));
  setTimeout(() => {
    unlessSystemError(() => process.kill(-pid, 'SIGKILL'));
    for (const stream of child.stdio) stream?.destroy();
  }, 300);
}
