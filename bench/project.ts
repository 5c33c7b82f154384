import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { type JournalEntry, parseEntries } from '../src/engine/protocol/events';

export const CLI = resolve('dist/cli.js');
export const INSTANT_AGENT = 'cat > /dev/null; echo $$ > "work-$$.txt"';

export function storiesPrd(amount: number, prefix = 'US'): string {
  const stories = Array.from(
    { length: amount },
    (_, index) => `### [ ] ${prefix}-${index + 1}: Story ${index + 1}\n\n- It writes a file\n`,
  );
  return `# ${prefix}\n\n${stories.join('\n')}`;
}

/** A throw-away repository with a HOME and PATH of its own. */
export class BenchProject {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-bench-')));
  readonly root = join(this.home, 'project');
  readonly env: NodeJS.ProcessEnv = { HOME: this.home, PATH: `${this.home}/bin:/usr/bin:/bin` };

  constructor(files: Record<string, string>, fillers = 10) {
    for (let index = 0; index < fillers; index++)
      this.write(`src/${index % 200}/${index}.js`, `export default ${index};\n`);
    for (const [path, text] of Object.entries(files)) this.write(path, text);
    this.write('../.gitconfig', '[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n');
    for (const folder of [this.root, join(this.home, 'bin')]) mkdirSync(folder, { recursive: true });
    symlinkSync(process.execPath, join(this.home, 'bin/node'));
    // Git reads a file again for as long as it is as new as the index.
    this.shell(
      'git init -qb main && find . -type f -exec touch -t 202001010000 {} + && git add -A && git commit -qm Start --allow-empty',
    );
  }

  write(path: string, text: string, mode?: number): void {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text, { mode });
  }

  shell(script: string): string {
    return execFileSync('sh', ['-c', script], {
      cwd: this.root,
      env: this.env,
      encoding: 'utf8',
      maxBuffer: 1e9,
    });
  }

  start(...args: string[]): ChildProcess {
    return spawn(process.execPath, [CLI, ...args], { cwd: this.root, env: this.env, stdio: 'ignore' });
  }

  async ralph(...args: string[]): Promise<void> {
    await succeeded(this.start(...args));
  }

  events(): JournalEntry[] {
    return parseEntries(readFileSync(join(this.root, '.git/ralph/main/journal.jsonl'), 'utf8'));
  }

  /** From the start of the first attempt to the last tick. */
  secondsOfStories(): number {
    const events = this.events();
    const [first, last] = [
      events.find(({ type }) => type === 'attemptStarted'),
      events.findLast(({ type }) => type === 'storyDone'),
    ];
    return (Date.parse(last?.time ?? '') - Date.parse(first?.time ?? '')) / 1000;
  }

  assertProven(): void {
    if (this.events().some((event) => event.type === 'storyDone' && event.proof !== 'proven'))
      throw new Error('A story is not proven.');
  }

  remove(): void {
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function succeeded(child: ChildProcess, expected = 0): Promise<void> {
  const [code] = (await once(child, 'exit')) as [number];
  if (code !== expected) throw new Error(`${child.spawnargs.join(' ')} exited with ${code}.`);
}

/** The least that any runner does: it starts the agent, ticks the story and commits. */
export function shellLoop(stories: number, check = ''): string {
  return `for n in $(seq ${stories}); do
    echo "Story $n" | sh -c '${INSTANT_AGENT}'
    ${check && `sh -c ${check}`}
    sed "s/\\[ \\] US-$n:/[x] US-$n:/" prd.md > prd.new && mv prd.new prd.md
    git add -A && git commit -qm "US-$n"
  done`;
}
