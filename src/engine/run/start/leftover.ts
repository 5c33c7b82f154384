/** Work that a stopped or crashed run left in the user's checkout. */
import { listed } from '../../../base/text';
import { currentBranch } from '../../../git/branches';
import { changesIn, headOf } from '../../../git/history';
import { advance, treeWith } from '../../../git/snapshot';
import { keepWork, undoChanges } from '../../checkout/keep';
import { StoryCheckout } from '../../checkout/storyCheckout';
import { readWork, type Work } from '../../checkout/work';
import type { Question } from '../../protocol/questions';
import { type Journal, notice } from '../../store/journal';
import { IN_PLACE_SLOT } from '../../store/slots';
import { type Asker, requireChoice } from '../ask';

export interface Leftover {
  checkout: StoryCheckout;
  work: Work;
  /** Every file that differs from when the story began, the user's own edits included. */
  changedPaths: string[];
  /** The files are just as the run left them when it stopped. */
  isUntouched: boolean;
}

export async function findLeftover(journal: Journal): Promise<Leftover | undefined> {
  const checkout = await StoryCheckout.load(journal, IN_PLACE_SLOT);
  if (!checkout) return undefined;
  const { root, snapshot, phase } = checkout;
  const head = await headOf(root);
  const hasMoved = head !== snapshot.head;
  if (hasMoved) {
    // The user has committed or switched since, so the work is whatever is uncommitted now.
    const committed = new Set(
      (await changesIn(root, { from: snapshot.head, to: head })).map(({ path }) => path),
    );
    await advance(root, snapshot, head, committed);
    await checkout.holdSnapshot();
  }
  snapshot.branch = await currentBranch(root);
  const difference = await checkout.look();
  const work = await readWork(checkout, difference);
  if (work.changes.length + work.leftOut.length === 0) {
    checkout.discard();
    return undefined;
  }
  const isUntouched =
    !hasMoved && phase.name === 'suspended' && phase.tree === (await treeWith(root, snapshot, work.changes));
  return { checkout, work, changedPaths: difference.changes.map(({ path }) => path), isUntouched };
}

/** Returns the checkout if the run is to carry on with it; otherwise its work has been kept and taken out. */
export async function resumeOrSetAside(
  { checkout, work, isUntouched }: Leftover,
  isNext: boolean,
  asker: Asker,
): Promise<StoryCheckout | undefined> {
  const { record, phase, journal } = checkout;
  const question: Question<'resume' | 'set-aside'> = {
    problem: { code: 'unfinished-work' },
    message: `The last run ${'tree' in phase && phase.tree ? 'stopped' : 'ended unexpectedly'} during ${record.ref.story}, and these files have changed since that story began:`,
    details: [...work.changes.map(({ path }) => path), ...work.leftOut],
    choices: [
      { id: 'resume', label: 'Resume' },
      { id: 'set-aside', label: 'Set Aside' },
    ],
    defaultChoice: 'resume',
  };
  const choice = isUntouched ? 'resume' : await requireChoice(asker, question, 'unfinished');
  if (!isUntouched && asker.client.acceptsDefaults)
    notice(
      checkout,
      `${question.message} ${listed(question.details ?? [])}. Ralph treats them as that story's work.`,
    );
  if (choice === 'resume' && isNext) return checkout;

  const kept = await keepWork(checkout, work);
  journal.append({ type: 'storyInterrupted', ...record.ref, kept, isSetAside: choice === 'set-aside' });
  if (kept)
    await undoChanges(
      checkout,
      work.changes,
      kept,
      `The unfinished work on ${record.ref.story} ${choice === 'resume' ? 'has to wait for its turn' : 'is set aside'}.`,
    );
  checkout.discard();
  return undefined;
}
