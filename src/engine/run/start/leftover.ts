/** Work that a stopped or crashed run left in the user's checkout. */
import { currentBranch } from '../../../git/branches';
import { git } from '../../../git/git';
import { headOf } from '../../../git/history';
import { changesSince, treeWith } from '../../../git/snapshot';
import type { Change } from '../../../git/status';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { Question } from '../../protocol/questions';
import { notice } from '../../store/journal';
import { type Asker, requireChoice } from '../ask';

export interface Leftover {
  checkout: StoryCheckout;
  changes: Change[];
  /** The files are just as the run left them when it ended in good order. */
  isUntouched: boolean;
}

export async function inspectLeftover(checkout: StoryCheckout | undefined): Promise<Leftover | undefined> {
  if (!checkout) return undefined;
  const { root, snapshot, phase } = checkout;
  const head = await headOf(root);
  const hasMoved = head !== snapshot.head;
  if (hasMoved) {
    // The user has committed or switched since, so the work is whatever is uncommitted now.
    await git(root, ['read-tree', '--reset', head], { index: snapshot.index });
    Object.assign(snapshot, { head, tree: head, uncommitted: [] });
  }
  snapshot.branch = await currentBranch(root);
  const changes = checkout.workIn((await changesSince(root, snapshot)).changes);
  if (changes.length === 0) {
    checkout.discard();
    return undefined;
  }
  return {
    checkout,
    changes,
    isUntouched:
      !hasMoved && phase.name === 'suspended' && phase.tree === (await treeWith(root, snapshot, changes)),
  };
}

/** Returns the checkout if the run is to carry on with it; otherwise its work has been kept and taken out. */
export async function resumeOrSetAside(
  { checkout, changes, isUntouched }: Leftover,
  isNext: boolean,
  asker: Asker,
): Promise<StoryCheckout | undefined> {
  const { ref } = checkout.record;
  const question: Question<'resume' | 'set-aside'> = {
    problem: { code: 'unfinished-work' },
    message: `The last run ${checkout.phase.name === 'suspended' ? 'stopped' : 'broke off'} during ${ref.story}, and these files have changed since that story began:`,
    details: changes.map(({ path }) => path),
    choices: [
      { id: 'resume', label: 'Resume' },
      { id: 'set-aside', label: 'Set Aside' },
    ],
    defaultChoice: 'resume',
  };
  const choice = isUntouched ? 'resume' : await requireChoice(asker, question, 'unfinished');
  if (choice === 'resume' && isNext) return checkout;

  const kept = await checkout.setAside('kept', changes, (work) => {
    checkout.journal.append({
      type: 'storyInterrupted',
      ...ref,
      kept: work,
      isSetAside: choice === 'set-aside',
    });
  });
  checkout.discard();
  notice(
    checkout,
    `The unfinished work on ${ref.story} is kept at ${kept?.ref ?? ''}${choice === 'resume' ? ', for when its turn comes' : ''}.`,
  );
  return undefined;
}
