/** Runs git's plumbing. simple-git sleeps 50 ms whenever git prints nothing, which plumbing mostly does. */
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, RalphError } from '../base/errors';

export interface GitOptions {
  input?: string | Buffer;
  /** A private index to use in place of the checkout's. */
  index?: string;
  env?: NodeJS.ProcessEnv;
}

export class GitError extends RalphError {
  constructor(
    args: readonly string[],
    readonly output: string,
  ) {
    super(`git ${args.find((arg) => /^[a-z][a-z-]+$/.test(arg)) ?? ''} failed: ${output.trim()}`);
  }
}

// Inherited from a git hook that started Ralph, these would point every command at one checkout.
const LOCATION_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_PREFIX'];

export function gitEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !LOCATION_VARIABLES.includes(name));
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0' };
}

/** For moves of Ralph's own, on which a hook could hang unseen. Commits always run their hooks. */
export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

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
    if (!/\.lock'?: /.test(stderr) || retries === LOCK_RETRIES)
      throw new GitError(args, stderr || stdout.toString());
    await sleep(100);
  }
}

/** Git's output, without its last line break. Any exit code but 0 throws a `GitError`. */
export async function git(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(cwd, args, options)).toString().replace(/\n$/, '');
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

export function nulJoined(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join('');
}

export function nulSplit(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

function start(
  cwd: string,
  args: readonly string[],
  { input, index, env }: GitOptions,
): Promise<{ code: number | null; stdout: Buffer; stderr: string }> {
  return new Promise((resolve, reject) => {
    const child = spawn('git', args, {
      cwd,
      env: { ...gitEnvironment(), ...env, GIT_INDEX_FILE: index },
      // In its own group, git is not cut off halfway through a restore by Ctrl+C.
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    const stdout: Buffer[] = [];
    let stderr = '';
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr += chunk));
    child.stdin.on('error', () => undefined).end(input);
    child.on('error', (error) => {
      reject(
        codeOf(error) === 'ENOENT'
          ? new RalphError(`Ralph could not start git in ${cwd}. Install git, and put it on the PATH.`)
          : error,
      );
    });
    child.on('close', (code) => resolve({ code, stdout: Buffer.concat(stdout), stderr }));
  });
}
