/** What checks and git hooks write is never the agent's work. */
import { listed } from '../../base/text';
import { changesIn } from '../../git/history';
import { pathMatcher } from '../../git/paths';
import { restore } from '../../git/snapshot';
import { removeEntries, stampOf } from '../../git/workingFiles';
import { isLockfile } from '../../workspace/lockfiles';
import { notice } from '../store/journal';
import { Candidate } from './candidate';
import { backUpAndUndo, keepTree } from './keep';
import { reconcileAfterAgent } from './reconcile';
import { markGenerated } from './recoveryRecord';
import type { StoryCheckout } from './storyCheckout';

export interface Commands {
  /** Such as "the checks". */
  name: string;
  havePassed: boolean;
  /** If not, what they did to tracked files is undone, so the candidate stays the one that they ran on. */
  mayRewrite: boolean;
  /** New files that a hook has staged. */
  staged?: ReadonlySet<string>;
}

export interface Settled {
  candidate: Candidate;
  /** Why it is no longer the candidate that the commands ran on. */
  changedBy?: 'user' | 'commands';
}

/** After commands have run on a candidate: removes their output, and returns the candidate as it stands now. */
export async function settleGenerated(
  checkout: StoryCheckout,
  before: Candidate,
  commands: Commands,
): Promise<Settled> {
  const { root, record, snapshot } = checkout;
  const earlierTree = await before.tree();
  const found = await reconcileAfterAgent(checkout);
  const had = new Set(before.changes.map(({ path }) => path));
  const shared = new Set(found.shared);
  const wasLeftOut = new Set(before.work.leftOut);
  markGenerated(
    record,
    found.leftOut.filter((path) => !wasLeftOut.has(path)),
  );

  // A file that the passing checks did not write again was the agent's after all.
  const isAgents = (path: string): boolean =>
    commands.havePassed &&
    !!record.checkOutputs?.includes(path) &&
    before.outputs.get(path) === stampOf(root, path);
  const isWanted = (path: string): boolean =>
    had.has(path) || shared.has(path) || isLockfile(path) || !!commands.staged?.has(path) || isAgents(path);
  const output = new Set(
    found.changes.filter(({ path, kind }) => kind === 'added' && !isWanted(path)).map(({ path }) => path),
  );
  await removeOutput(checkout, before, [...output], commands);

  const work = {
    ...found,
    changes: found.changes.filter(({ path }) => !output.has(path)),
    leftOut: found.leftOut.filter((path) => wasLeftOut.has(path)),
    tampered: [...new Set([...before.work.tampered, ...found.tampered])],
  };
  const candidate = await Candidate.of(checkout, work, before);
  if (snapshot.head !== before.parent) return { candidate, changedBy: 'user' };
  const tree = await candidate.tree();
  const changed =
    tree === earlierTree
      ? []
      : (await changesIn(root, { from: earlierTree, to: tree })).filter(({ path }) => !isAgents(path));
  const edited = new Set(checkout.userEdits().map(({ path }) => path));
  if (changed.some(({ path }) => edited.has(path))) return { candidate, changedBy: 'user' };

  const isRoutine = pathMatcher(record.checkOutputs ?? []);
  const rewritten = changed.filter(
    ({ path }) => commands.staged !== undefined || (!isLockfile(path) && !isRoutine(path)),
  );
  markGenerated(
    record,
    changed
      .map(({ path }) => path)
      .filter((path) => !had.has(path) || record.generated?.[path] !== undefined),
  );
  if (rewritten.length === 0) return { candidate };
  if (commands.mayRewrite) return { candidate, changedBy: 'commands' };
  const { ref } = await keepTree(checkout, 'backup', tree);
  await restore(root, before.index, changed);
  notice(
    checkout,
    `${listed(changed.map(({ path }) => path))} changed again while ${commands.name} ran. Ralph has undone that; a copy is at ${ref}.`,
  );
  await checkout.hold('candidate', earlierTree);
  return { candidate: before };
}

async function removeOutput(
  checkout: StoryCheckout,
  before: Candidate,
  paths: readonly string[],
  { name }: Commands,
): Promise<void> {
  const { root, record } = checkout;
  const isKnown = pathMatcher(record.checkOutputs ?? []);
  // Anything else may be a file that the user has just made in another program.
  const isCertain = (path: string): boolean =>
    isKnown(path) && before.outputs.get(path) !== stampOf(root, path);
  const [certain, uncertain] = [paths.filter(isCertain), paths.filter((path) => !isCertain(path))];
  await backUpAndUndo(
    checkout,
    uncertain.map((path) => ({ path, kind: 'added' })),
    `New files appeared while ${name} ran, and are not the story's work.`,
  );
  removeEntries(root, certain);
}
