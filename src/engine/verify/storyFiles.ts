/** The files that a candidate changes, as they were and as they are, and which side of the tests each is on. */
import { posix } from 'node:path';
import { git, unlessRefused } from '../../git/git';
import { fileAt } from '../../git/history';
import { nulSplit } from '../../git/paths';
import { type Entry, type EntryChange, isPresent, streamBlobs } from '../../git/trees';
import { loadGrammarFor, type Node, parseSource } from '../../source/parse';
import { bareOf, functionOf, sourceOf } from '../../source/tests';
import type { TestResult } from '../../testRunners/results';
import type { Candidate } from '../landing/candidate';
import { holdsBothSides, isCode, isManifest, isTestSide } from './tests/testSide';

const LARGEST_READ = 4 * 1024 * 1024;
const MOST_READ = 64 * 1024 * 1024;
const MOST_SEARCHES = 20;

export class StoryFiles {
  readonly changes: readonly EntryChange[];
  private readonly byPath: Map<string, EntryChange>;
  private readonly parsed = new Map<string, Node | undefined>();

  private constructor(
    private readonly root: string,
    private readonly candidate: Candidate,
    private readonly blobs: ReadonlyMap<string, { size: number; pieces?: Buffer[] }>,
  ) {
    this.changes = candidate.changes;
    this.byPath = new Map(candidate.changes.map((change) => [change.path, change]));
  }

  /** Reads what git holds, and not what is on some disk. */
  static async read(root: string, candidate: Candidate): Promise<StoryFiles> {
    const entries = candidate.changes
      .flatMap(({ before, after }) => [before, after])
      .filter(({ mode }) => mode.startsWith('100'));
    // Where not everything fits, the code comes first.
    const ids = new Set(
      entries.sort((a, b) => Number(isCode(b.path)) - Number(isCode(a.path))).map(({ id }) => id),
    );
    const blobs = new Map<string, { size: number; pieces?: Buffer[] }>();
    let room = MOST_READ;
    await streamBlobs(root, [...ids], (id, size, piece) => {
      if (!blobs.has(id))
        blobs.set(id, { size, pieces: size <= LARGEST_READ && (room -= size) > 0 ? [] : undefined });
      blobs.get(id)?.pieces?.push(piece);
    });
    for (const { path } of entries) await loadGrammarFor(path);
    return new StoryFiles(root, candidate, blobs);
  }

  has(path: string): boolean {
    return this.byPath.has(path);
  }

  /** A changed file's text. It is empty for one that is too large to read. */
  before(path: string): string | undefined {
    return this.textOf(this.byPath.get(path)?.before);
  }

  after(path: string): string | undefined {
    return this.textOf(this.byPath.get(path)?.after);
  }

  /** Any file of the candidate, changed or not. */
  async current(path: string): Promise<string | undefined> {
    return this.has(path)
      ? this.after(path)
      : (await fileAt(this.root, this.candidate.tree, path, LARGEST_READ))?.toString();
  }

  /** A changed file's syntax. Undefined in a language that Ralph cannot read. */
  syntax(side: 'before' | 'after', path: string): Node | undefined {
    const key = `${side} ${path}`;
    if (!this.parsed.has(key)) this.parsed.set(key, parseSource(path, this[side](path)));
    return this.parsed.get(key);
  }

  /** That of any file of the candidate. */
  async currentSyntax(path: string | undefined): Promise<Node | undefined> {
    if (path === undefined) return undefined;
    if (!this.has(path) && !this.parsed.has(`after ${path}`)) {
      await loadGrammarFor(path);
      this.parsed.set(`after ${path}`, parseSource(path, await this.current(path)));
    }
    return this.syntax('after', path);
  }

  sizeOf({ id }: Entry): number {
    return this.blobs.get(id)?.size ?? 0;
  }

  isRead({ id }: Entry): boolean {
    return this.blobs.get(id)?.pieces !== undefined;
  }

  private textOf(entry: Entry | undefined): string | undefined {
    return entry && isPresent(entry)
      ? Buffer.concat(this.blobs.get(entry.id)?.pieces ?? []).toString()
      : undefined;
  }

  /** The changed paths that belong to the tests: by their names, because tests ran from them, or as data that only tests name. */
  async testSide(tests: readonly TestResult[]): Promise<Set<string>> {
    // Python's documentation tests run from the code itself.
    const ran = new Set(tests.map(({ file }) => file).filter((file) => !file?.endsWith('.py')));
    const side = new Set(
      this.changes.map(({ path }) => path).filter((path) => isTestSide(path) || ran.has(path)),
    );
    const data = this.changes.filter(
      ({ path, kind }) =>
        kind === 'modified' && !side.has(path) && !isCode(path) && !isManifest(path) && !path.endsWith('.md'),
    );
    for (const { path } of data.slice(0, MOST_SEARCHES)) {
      const readers = (await this.filesNaming(posix.basename(path))).filter(isCode);
      if (readers.length > 0 && readers.every(isTestSide)) side.add(path);
    }
    return side;
  }

  /** The changed file that holds a test, or held it. */
  changedFileOf(test: TestResult): string | undefined {
    if (test.file !== undefined) return this.has(test.file) ? test.file : undefined;
    for (const { path } of this.changes.filter(
      ({ path }) => isCode(path) && (isTestSide(path) || holdsBothSides(path)),
    )) {
      const name = functionOf(test) ?? test.title;
      const holdsIt = (side: 'before' | 'after'): unknown =>
        this[side](path)?.includes(name) && sourceOf(this.syntax(side, path), test);
      if (holdsIt('after') || holdsIt('before')) return path;
    }
    return undefined;
  }

  /** Its own code is new or different. A test that cannot be found in a changed file counts as changed. */
  readonly hasChanged = (test: TestResult): boolean => {
    const path = this.changedFileOf(test);
    if (path === undefined) return false;
    const [old, now] = [
      sourceOf(this.syntax('before', path), test),
      sourceOf(this.syntax('after', path), test),
    ];
    // A computed title may come from a table anywhere in the file.
    if (!old || !now || !now.title)
      return this.syntax('before', path)?.bare !== (this.syntax('after', path)?.bare ?? '');
    return bareOf(old) !== bareOf(now);
  };

  async fileOf(test: TestResult): Promise<string | undefined> {
    const known = test.file ?? this.changedFileOf(test);
    if (known !== undefined) return known;
    for (const path of (await this.filesNaming(functionOf(test) ?? test.title)).filter(isCode))
      if (sourceOf(await this.currentSyntax(path), test)) return path;
    return undefined;
  }

  async filesNaming(input: string): Promise<string[]> {
    const { tree } = this.candidate;
    const found = await unlessRefused(
      git(this.root, ['grep', '-lzI', '--fixed-strings', '-f', '-', tree, '--'], { input }),
    );
    return nulSplit(found ?? '').map((name) => name.slice(tree.length + 1));
  }
}
