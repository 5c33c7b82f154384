/** The files that a candidate changes, as they were and as they are, and which side of the tests each is on. */
import { posix } from 'node:path';
import { git, unlessRefused } from '../../git/git';
import { fileAt } from '../../git/history';
import { nulSplit } from '../../git/paths';
import type { Change } from '../../git/status';
import { readWorkingFile } from '../../git/workingFiles';
import type { TestResult } from '../../testRunners/results';
import type { Candidate } from '../checkout/candidate';
import type { StoryCheckout } from '../checkout/storyCheckout';
import { holdsBothSides, isCode, isManifest, isTestSide } from './tests/testSide';
import { bare, functionOf, sourceOf } from './tests/testSource';

const LARGEST_READ = 4 * 1024 * 1024;
const MOST_SEARCHES = 20;

export class StoryFiles {
  private static readonly known = new WeakMap<Candidate, StoryFiles>();
  readonly changes: readonly Change[];
  private readonly kinds: Map<string, Change['kind']>;
  private readonly oldTexts = new Map<string, string | undefined>();
  private readonly newTexts = new Map<string, string | undefined>();

  private constructor(
    private readonly root: string,
    private readonly candidate: Candidate,
  ) {
    this.changes = candidate.changes;
    this.kinds = new Map(candidate.changes.map(({ path, kind }) => [path, kind]));
  }

  /** Several gates read the same files, so they share one. */
  static of({ checkout, candidate }: { checkout: StoryCheckout; candidate: Candidate }): StoryFiles {
    const files = StoryFiles.known.get(candidate) ?? new StoryFiles(checkout.root, candidate);
    StoryFiles.known.set(candidate, files);
    return files;
  }

  has(path: string): boolean {
    return this.kinds.has(path);
  }

  async before(path: string): Promise<string | undefined> {
    if (this.kinds.get(path) === 'added') return undefined;
    if (!this.oldTexts.has(path))
      this.oldTexts.set(path, (await fileAt(this.root, this.candidate.base, path, LARGEST_READ))?.toString());
    return this.oldTexts.get(path);
  }

  /** Empty for a file that is too large to read. */
  after(path: string): string | undefined {
    if (this.kinds.get(path) === 'deleted') return undefined;
    const text = this.newTexts.get(path) ?? readWorkingFile(this.root, path, LARGEST_READ)?.toString() ?? '';
    // Other files are read once, and may be many.
    if (isTestSide(path) || holdsBothSides(path)) this.newTexts.set(path, text);
    return text;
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
  async changedFileOf(test: TestResult): Promise<string | undefined> {
    if (test.file !== undefined) return this.has(test.file) ? test.file : undefined;
    for (const { path } of this.changes.filter(
      ({ path }) => isCode(path) && (isTestSide(path) || holdsBothSides(path)),
    )) {
      const texts = [this.after(path), await this.before(path)];
      if (texts.some((text) => text?.includes(functionOf(test) ?? test.title) && sourceOf(text, test)))
        return path;
    }
    return undefined;
  }

  /** Its own code is new or different. A test that cannot be found in a changed file counts as changed. */
  readonly hasChanged = async (test: TestResult): Promise<boolean> => {
    const path = await this.changedFileOf(test);
    if (path === undefined) return false;
    const [old, now] = [sourceOf(await this.before(path), test), sourceOf(this.after(path), test)];
    return !old || !now || bare(old.code) !== bare(now.code);
  };

  async fileOf(test: TestResult): Promise<string | undefined> {
    const known = test.file ?? (await this.changedFileOf(test));
    return (
      known ??
      (await this.filesNaming(functionOf(test) ?? test.title)).find(
        (path) => isCode(path) && sourceOf(this.after(path), test),
      )
    );
  }

  private async filesNaming(input: string): Promise<string[]> {
    const args = ['grep', '-lzI', '--fixed-strings', '-f', '-', '--cached', '--'];
    return nulSplit(
      (await unlessRefused(git(this.root, args, { input, index: this.candidate.index }))) ?? '',
    );
  }
}
