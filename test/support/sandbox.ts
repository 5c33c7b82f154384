/** A throw-away repository with a HOME and PATH of its own, in which tests run `ralph`. */
import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import which from 'which';
import { type JournalEntry, parseEntries } from '../../src/engine/protocol/events';
import { worktreesFolder, worktreesIn } from '../../src/engine/worktrees/location';
import { listProcesses } from '../../src/process/table';
import { hashOf } from '../../src/workspace/userState';
import { inProcess, type Result } from './inProcess';

export type { Result };
export { jsonPrd, prd } from './prds';

export const CLI = resolve(import.meta.dirname, '../../dist/cli.js');

// Named one by one, so that no agent CLI on this machine can be found.
const TOOLS =
  'git sh bash npm env cat cp mv rm ls mkdir touch sleep sed grep head tail tr sort wc ln chmod dirname basename uname setsid script tee true false'.split(
    ' ',
  );

const TOOL_PATHS = TOOLS.flatMap((tool) => which.sync(tool, { nothrow: true }) ?? []);

export interface Running {
  child: ChildProcess;
  result: Promise<Result>;
  output(): string;
}

/** The arguments with which `script` runs `ralph` on a pseudoterminal. */
export function onPseudoterminal(args: string[]) {
  const words = [process.execPath, CLI, ...args];
  const line = words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
  return process.platform === 'linux'
    ? ['-qefc', `exec ${line}`, '/dev/null']
    : ['-q', '/dev/null', ...words];
}

export class Sandbox {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-test-')));
  readonly root = join(this.scratch, 'project');
  readonly bin = join(this.scratch, 'bin');
  readonly agentCommand = `sh ${join(this.scratch, 'agent.sh')}`;
  readonly env: NodeJS.ProcessEnv = {
    PATH: this.bin,
    HOME: this.scratch,
    SCRATCH: this.scratch,
    GIT_CONFIG_NOSYSTEM: '1',
    npm_config_update_notifier: 'false',
  };
  private readonly children = new Set<ChildProcess>();
  private readonly commands = new Set<Promise<Result>>();

  constructor() {
    for (const folder of [this.root, this.bin]) mkdirSync(folder);
    symlinkSync(process.execPath, join(this.bin, 'node'));
    for (const path of TOOL_PATHS) symlinkSync(path, join(this.bin, basename(path)));
    this.write(
      '../.gitconfig',
      '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
    );
    this.agent(WRITES_FILE);
  }

  git(...args: string[]) {
    return execFileSync('git', args, {
      cwd: this.root,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trimEnd();
  }

  write(path: string, content: string | Buffer, mode?: number) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), content, { mode });
  }

  bytes = (path: string) => readFileSync(resolve(this.root, path));
  read = (path: string) => this.bytes(path).toString();
  /** The text of each file in a folder, at any depth. */
  textsIn = (folder: string) =>
    readdirSync(resolve(this.root, folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => this.read(join(parentPath, name)));
  exists = (path: string) => existsSync(join(this.root, path));
  remove = (path: string) => rmSync(join(this.root, path), { recursive: true });
  link = (target: string, path: string) => symlinkSync(target, join(this.root, path));
  hook = (name: string, script: string) => this.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

  commit(files: Record<string, string | Buffer>, message = 'Start') {
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    this.git('add', '-A');
    this.git('commit', '-qm', message, '--allow-empty');
  }

  /**
   * The scripted agent. Its prompt is in `$PROMPT`, and each call is logged. `gate NAME` waits until the
   * test opens it, and `once NAME` succeeds the first time only.
   */
  agent(script: string) {
    const prelude = [
      'gate() { touch "$SCRATCH/at-$1"; until [ -e "$SCRATCH/go-$1" ]; do sleep 0.05; done; }',
      'once() { mkdir "$SCRATCH/once-$1" 2>/dev/null; }',
      'echo "$RALPH_ROLE${RALPH_STORY_ID:+ $RALPH_STORY_ID}" >> "$SCRATCH/calls"',
      'PROMPT=$(cat); printf "%s\\0" "$PROMPT" >> "$SCRATCH/prompts"',
    ];
    this.write('../agent.sh', `${prelude.join('\n')}\n${script}\n`);
  }

  calls = () => (this.exists('../calls') ? this.read('../calls').trim().split('\n') : []);
  prompts = () => this.read('../prompts').split('\0').slice(0, -1);
  reached = (gate: string) => expect.poll(() => this.exists(`../at-${gate}`)).toBe(true);
  open = (gate: string) => this.write(`../go-${gate}`, '');

  start(args: string[], { env = {}, cwd = '.' }: { env?: NodeJS.ProcessEnv; cwd?: string } = {}): Running {
    const options = { cwd: resolve(this.root, cwd), env: { ...this.env, ...env } };
    return this.follow(
      spawn(process.execPath, [CLI, ...args], { ...options, stdio: ['ignore', 'pipe', 'pipe'] }),
    );
  }

  /** Runs `ralph` on a pseudoterminal, where it asks its questions. Write the answers to `child.stdin`. */
  startInTerminal(args: string[]): Running {
    return this.follow(
      spawn('script', onPseudoterminal(args), { cwd: this.root, env: { ...this.env, SHELL: '/bin/sh' } }),
    );
  }

  /** In this process. `start` gives the command one of its own, which a test can kill. */
  ralph = (...args: string[]) => {
    const result = inProcess(args, { env: this.env, cwd: this.root });
    this.commands.add(result);
    return result.finally(() => this.commands.delete(result));
  };
  /** `ralph run` with the scripted agent. */
  run = (...args: string[]) => this.ralph('run', '--agent-command', this.agentCommand, ...args);
  startRun = (...args: string[]) => this.start(['run', '--agent-command', this.agentCommand, ...args]);

  async states(...args: string[]): Promise<string[]> {
    const { stdout } = await this.ralph('status', '--json', ...args);
    return JSON.parse(stdout).stories.map(({ state }: { state: string }) => state);
  }

  events(type?: JournalEntry['type']): JournalEntry[] {
    const path = '.git/ralph/main/journal.jsonl';
    return parseEntries(this.exists(path) ? this.read(path) : '').filter(
      (event) => event.type === (type ?? event.type),
    );
  }

  /** Oldest first, without the commit that set the project up. */
  subjects = (branch = 'HEAD') => this.git('log', '--reverse', '--format=%s', branch).split('\n').slice(1);
  refs = (prefix = 'refs/ralph/kept') =>
    this.git('for-each-ref', '--format=%(refname)', prefix).split('\n').filter(Boolean);
  filesOf = (commit = 'HEAD') => this.git('show', '--name-only', '--format=', commit).split('\n');
  /** Where the first agent works, or will. */
  agentsFolder = () => join(this.scratch, 'ralph-worktrees', basename(worktreesFolder(this)), 'agent1');
  /** The paths of Ralph's worktrees, by name. */
  worktrees = (): Record<string, string> =>
    Object.fromEntries(
      (this.exists('../ralph-worktrees') ? readdirSync(join(this.scratch, 'ralph-worktrees')) : [])
        .flatMap((name) => worktreesIn(join(this.scratch, 'ralph-worktrees', name)))
        .map((path) => [basename(path), path]),
    );
  /** Those of parallel slots, and any that git lists beside the project. None may outlast a run. */
  spareWorktrees = () => [
    ...this.git('worktree', 'list').split('\n').slice(1),
    ...Object.keys(this.worktrees()).filter((name) => !/\D1$/.test(name)),
  ];
  branches = () => this.git('branch', '--format=%(refname:short)').split('\n');
  status = () => this.git('status', '--porcelain');

  /** Makes a running process fail to write past this many bytes of any file. Linux only. */
  limitFileSize(pid: number, bytes: number) {
    execFileSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}`]);
  }

  /** The live processes that came from this sandbox. */
  processes = () => listProcesses().filter((each) => each.hasMark(`SCRATCH=${this.scratch}`));

  async dispose() {
    for (const child of this.children) child.kill('SIGKILL');
    if (this.commands.size > 0) await Promise.all([this.ralph('stop'), ...this.commands]);
    const commandOf = ({ pid }: { pid: number }) =>
      spawnSync('ps', ['-o', 'args=', `${pid}`]).stdout.toString();
    await expect.poll(() => this.processes().map(commandOf)).toEqual([]);
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  private follow(child: ChildProcess): Running {
    this.children.add(child);
    let [stdout, output] = ['', ''];
    child
      .stdout!.setEncoding('utf8')
      .on('data', (text) => ([stdout, output] = [stdout + text, output + text]));
    child.stderr!.setEncoding('utf8').on('data', (text) => (output += text));
    const result = new Promise<Result>((done) => child.on('close', (code) => done({ code, stdout, output })));
    return { child, result, output: () => output };
  }
}

/** A sandbox that goes when the test ends. With files, it is a repository that has them committed. */
export function sandbox(files?: Record<string, string | Buffer>): Sandbox {
  const box = new Sandbox();
  onTestFinished(() => box.dispose());
  if (files) {
    box.git('init', '-q');
    box.commit(files);
  }
  return box;
}

/** Asserts the exit code, and shows all output when it is another. */
export async function exits(code: number, running: Promise<Result>): Promise<string> {
  const result = await running;
  expect(result.code, result.output).toBe(code);
  return result.output;
}

export const WRITES_FILE = 'echo "$RALPH_ATTEMPT" > "$RALPH_STORY_ID.txt"';

export const config = (settings: object) => ({ '.ralph/config.json': JSON.stringify(settings) });

/** Puts what Ralph's own sandbox needs on the PATH. Without those programs the test is skipped, except in CI. */
export function withConfinement(box: Sandbox, skip: () => never, mode: 'files' | 'full' = 'full'): Sandbox {
  const tools = mode === 'files' ? ['bwrap'] : ['bwrap', 'socat', 'rg', 'which'];
  for (const tool of process.platform === 'linux' ? tools : []) {
    const path = which.sync(tool, { nothrow: !process.env.CI } as { nothrow: true });
    symlinkSync(path ?? skip(), join(box.bin, tool));
  }
  return box;
}

/** As an earlier release stored the answer to its question. */
export function storeSandboxChoice(box: Sandbox, choice: 'on' | 'off') {
  box.write(`../.local/state/ralph/sandbox/${hashOf(box.root)}`, choice);
}
