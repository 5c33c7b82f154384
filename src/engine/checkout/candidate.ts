/** The candidate: what Ralph would commit, on a named parent. Every gate judges it, and landing commits nothing else. */
import type { Range } from '../../git/history';
import { copyIndex, stagedEntries, writeEntries, writeTree } from '../../git/indexFile';
import { pathMatcher } from '../../git/paths';
import { stageOnto } from '../../git/snapshot';
import type { Change } from '../../git/status';
import { stampOf } from '../../git/workingFiles';
import { isLockfile } from '../../workspace/lockfiles';
import { reconcileAfterAgent, type Reconciled } from './reconcile';
import type { StoryCheckout } from './storyCheckout';

export class Candidate {
  readonly parent: string;
  /** The files when the story began. It differs from `parent` by what the user had not committed. */
  readonly base: string;
  private written?: Promise<string>;

  private constructor(
    private readonly checkout: StoryCheckout,
    readonly work: Reconciled,
    /** A private index that holds `base` with the work on top. */
    readonly index: string,
    /** The stamps of files that are left out as the output of a check. */
    readonly outputs: ReadonlyMap<string, string>,
  ) {
    this.parent = checkout.snapshot.head;
    this.base = checkout.snapshot.tree;
  }

  /** From the files as they are now. */
  static async build(checkout: StoryCheckout): Promise<Candidate> {
    const work = await reconcileAfterAgent(checkout);
    // The agent may have run the checks too.
    const isKnownOutput = pathMatcher(checkout.record.checkOutputs ?? []);
    const outputs = new Map(
      work.changes
        .filter(({ path, kind }) => kind === 'added' && isKnownOutput(path) && !isLockfile(path))
        .map(({ path }) => [path, stampOf(checkout.root, path)]),
    );
    return Candidate.of(
      checkout,
      { ...work, changes: work.changes.filter(({ path }) => !outputs.has(path)) },
      undefined,
      outputs,
    );
  }

  /** `earlier` spares git from reading again the files that have not changed since. */
  static async of(
    checkout: StoryCheckout,
    work: Reconciled,
    earlier?: Candidate,
    outputs = new Map<string, string>(),
  ): Promise<Candidate> {
    const { root, snapshot } = checkout;
    const paths = new Set(work.changes.map(({ path }) => path));
    const canGoOn = earlier?.base === snapshot.tree && earlier.changes.every(({ path }) => paths.has(path));
    // The earlier candidate's index stays usable.
    const index = `${snapshot.index}.${earlier?.index.endsWith('.candidate') ? 'next' : 'candidate'}`;
    copyIndex(canGoOn ? earlier.index : snapshot.index, index);
    await stageOnto(root, snapshot, index, work.changes);
    return new Candidate(checkout, work, index, outputs);
  }

  get changes(): Change[] {
    return this.work.changes;
  }

  /** Writes it as a tree, which a ref then holds. Whatever takes time, such as a check, comes after this. */
  tree(): Promise<string> {
    return (this.written ??= writeTree(this.checkout.root, this.index).then(async (tree) => {
      await this.checkout.hold('candidate', tree);
      return tree;
    }));
  }

  async range(): Promise<Range> {
    return { from: this.base, to: await this.tree() };
  }

  /** A new index that holds the parent with the candidate's changes, but for those in `except`. */
  async indexToCommit(except: ReadonlySet<string>): Promise<string> {
    const { root, snapshot } = this.checkout;
    const index = `${snapshot.index}.commit`;
    copyIndex(this.index, index);
    if (this.base === this.parent && except.size === 0) return index;
    const included = new Set(this.changes.map(({ path }) => path).filter((path) => !except.has(path)));
    const others = (await stagedEntries(root, this.parent, index)).filter(
      ({ before }) => !included.has(before.path),
    );
    await writeEntries(
      root,
      index,
      others.map(({ before }) => before),
    );
    return index;
  }
}
