import { execa } from 'execa';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessSystemError } from '../base/errors';
import { gitEnvironment } from '../git/pinnedSettings';
import { findOnPath } from '../workspace/programs';
import type { Grants, Launch } from './confinement';
import { followTree } from './endTree';
import { Stopwatch } from './stopwatch';
import type { Supervisor } from './supervisor';

export interface CommandOptions {
  /** A line for the shell, or a program and its arguments. */
  command: string | readonly [string, ...string[]];
  cwd: string;
  /** Added to Ralph's own environment. Undefined removes a variable. */
  env?: NodeJS.ProcessEnv;
  input?: string | Readable;
  /** What a sandbox lets this command do, beyond what it lets every command. */
  grants?: Grants;
  onOutput: (text: string, stream: 'stdout' | 'stderr') => void;
  supervisor: Supervisor;
  signal: AbortSignal;
  timeoutSeconds: number;
  idleSeconds?: number;
  /** Leaves alone what the command starts on purpose, such as git's gc and signing agent. */
  sparesDaemons?: boolean;
  /** Called when Ralph has to end the command. After true, it gets a moment to end by itself. */
  askToEnd?: (interrupt: () => void) => boolean;
}

export interface CommandResult {
  /** Absent when it was killed or could not start. */
  exitCode?: number;
  /** Why Ralph ended it. */
  endedBy?: 'timeout' | 'idle' | 'signal';
  /** What the sandbox has refused it, each with its remedy. */
  refusals?: string[];
}

const DRAIN_MS = 1000;
const INTERRUPT_MS = 1500;

/** Runs a command to its end, then ends every process that it left behind. Output is never collected. */
export async function runCommand(options: CommandOptions): Promise<CommandResult> {
  const { command, cwd, supervisor } = options;
  const mark = supervisor.nextMark();
  // Some programs trust PWD over the real folder.
  const env = { ...gitEnvironment(), PWD: cwd, ...options.env, [mark.name]: mark.value };
  const { grants = {} } = options;
  const launch: Launch = (await supervisor.sandbox?.confine({ command, cwd, env, grants })) ?? {
    command,
    env,
  };
  const onOutput: CommandOptions['onOutput'] = (text, stream) => {
    launch.watch?.(text);
    options.onOutput(text, stream);
  };
  let refusals: string[] | undefined;
  const result = await runToEnd({ ...options, ...launch, onOutput }, `${mark.name}=${mark.value}`).finally(
    () => {
      refusals = launch.finish?.();
    },
  );
  return { ...result, refusals };
}

async function runToEnd(options: CommandOptions, mark: string): Promise<CommandResult> {
  const { command, cwd, env, supervisor, signal, onOutput } = options;
  if (signal.aborted) return { endedBy: 'signal' };
  const [name, ...args] = typeof command === 'string' ? [command] : command;
  // Windows would look in the project's folder first.
  const program = (typeof command !== 'string' && process.platform === 'win32' && findOnPath(name)) || name;
  const child = execa(program, args, {
    cwd,
    shell: typeof command === 'string',
    env,
    windowsHide: true,
    extendEnv: false,
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    buffer: false,
    reject: false,
    detached: process.platform !== 'win32',
  });
  const { pid } = child;
  if (pid === undefined) {
    onOutput(`${(await child).shortMessage ?? 'It could not start.'}\n`, 'stderr');
    return {};
  }
  const tree = followTree(pid, mark);
  supervisor.report('+', pid);

  let finish: (result: CommandResult | Error) => void = () => undefined;
  const finished = new Promise<CommandResult | Error>((resolve) => (finish = resolve));
  let lastOutput = 0;
  const watch: Stopwatch = new Stopwatch(() => {
    if (watch.seconds > options.timeoutSeconds) finish({ endedBy: 'timeout' });
    else if (watch.seconds - lastOutput > (options.idleSeconds ?? Infinity)) finish({ endedBy: 'idle' });
  });
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      lastOutput = watch.seconds;
      try {
        onOutput(text, stream);
      } catch (error) {
        finish(error as Error);
      }
    });
  }
  const onAbort = (): void => finish({ endedBy: 'signal' });
  signal.addEventListener('abort', onAbort);
  // Not 'close': a background child may hold the pipes open for ever.
  child.once('exit', (code) => finish({ exitCode: code ?? undefined }));

  const result = await finished;
  watch.stop();
  signal.removeEventListener('abort', onAbort);
  // The whole group, since a sandbox may stand between.
  const interrupt = (): void => void unlessSystemError(() => process.kill(-pid, 'SIGINT'));
  if (child.exitCode === null && options.askToEnd?.(interrupt))
    await Promise.race([child, sleep(INTERRUPT_MS, undefined, { ref: false })]);
  const hasExited = child.exitCode !== null;
  await (hasExited && options.sparesDaemons ? tree.release() : tree.end());
  supervisor.report('-', pid);
  await Promise.race([child, sleep(DRAIN_MS, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();
  if (result instanceof Error) throw result;
  return result;
}
