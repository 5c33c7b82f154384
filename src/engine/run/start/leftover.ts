/** Work that a stopped or crashed run left in the person's checkout. */
import { currentBranch } from '../../../git/branches';
import { git } from '../../../git/git';
import { headOf } from '../../../git/history';
import { changesSince, treeWith } from '../../../git/snapshot';
import type { Change } from '../../../git/status';
import type { Bench } from '../../checkout/storyCheckout';
import { RunEnd } from '../../protocol/outcome';
import { type Question, type RunHost, unanswered } from '../../protocol/questions';
import { notice } from '../../store/journal';

export interface Leftover {
  bench: Bench;
  changes: Change[];
  /** The files are just as the run left them when it ended in good order. */
  isUntouched: boolean;
}

export async function inspectLeftover(bench: Bench | undefined): Promise<Leftover | undefined> {
  if (!bench) return undefined;
  const { root, snapshot, record } = bench;
  const head = await headOf(root);
  const hasMoved = head !== snapshot.head;
  if (hasMoved) {
    // The person has committed or switched since, so the work is whatever is uncommitted now.
    await git(root, ['read-tree', '--reset', head], { index: snapshot.index });
    Object.assign(snapshot, { head, tree: head, uncommitted: [] });
  }
  snapshot.branch = await currentBranch(root);
  const changes = bench.workIn((await changesSince(root, snapshot)).changes);
  if (changes.length === 0) {
    bench.discard();
    return undefined;
  }
  return {
    bench,
    changes,
    isUntouched: !hasMoved && record.leftAs === (await treeWith(root, snapshot, changes)),
  };
}

/** Returns the bench if the run is to carry on with it; otherwise its work has been kept and taken out. */
export async function settleLeftover(
  { bench, changes, isUntouched }: Leftover,
  isNext: boolean,
  host: RunHost,
): Promise<Bench | undefined> {
  const { ref } = bench.record;
  const question: Question<'Resume' | 'Set Aside'> = {
    kind: 'leftover',
    message: `The last run ${bench.record.leftAs ? 'stopped' : 'broke off'} during ${ref.story}, and these files have changed since that story began:`,
    details: changes.map(({ path }) => path),
    choices: ['Resume', 'Set Aside'],
    routine: 'Resume',
    wayOut: 'Run again with --yes to resume from them, or in a terminal to choose.',
  };
  const choice = isUntouched ? 'Resume' : (await host.ask(question))?.choice;
  if (!choice) throw new RunEnd('unfinished', unanswered(question));
  if (choice === 'Resume' && isNext) return bench;

  const kept = await bench.setAside('kept', changes, (work) => {
    bench.journal.append({
      type: 'storyInterrupted',
      ...ref,
      kept: work,
      isSetAside: choice === 'Set Aside',
    });
  });
  bench.discard();
  notice(
    bench,
    `The unfinished work on ${ref.story} is kept at ${kept?.ref ?? ''}${choice === 'Resume' ? ', for when its turn comes' : ''}.`,
  );
  return undefined;
}
