/** The commands with which the user decides about a story. */
import { storyName, whenTakenUp } from '../../engine/present';
import type { Decided } from '../../engine/protocol';
import { askForNote, confirm } from '../inputs';
import { tell } from '../messages';
import { announce } from '../runs/announce';
import { offerSaveAll } from '../runs/saveAll';
import { assertIdle, hostRun } from '../runs/startRun';
import type { Ralph } from './command';
import { buildStory, storyCommand } from './story';
import type { StoryTarget } from './targets';

function noteFor({ view }: StoryTarget, given: unknown): Promise<string | undefined> {
  return typeof given === 'string' ? Promise.resolve(given) : askForNote(storyName(view.story));
}

/** A story that is pending again is built at once, unless a run has taken it into its queue. */
function goOn(ralph: Ralph, target: StoryTarget, decided: Decided): unknown {
  const { folder, view } = target;
  if (decided === 'queued') tell(`${view.story.id} is queued. ${whenTakenUp(folder.engine.state, view.ref)}`);
  return decided === 'pending' ? buildStory(ralph, target) : undefined;
}

export const approveStory = storyCommand('approve', async (ralph, target) => {
  const { folder, view } = target;
  const approval = await hostRun(ralph, folder, (client) => folder.engine.approve(view.ref, client));
  if (!approval) return undefined;
  if (!('result' in approval)) return goOn(ralph, target, approval.is);
  // The tick shows that it went well.
  if (approval.result.outcome !== 'complete') void announce(folder, approval.result);
  return approval.result.outcome;
});

export const rejectStory = storyCommand('reject', async (ralph, target, given) => {
  const note = await noteFor(target, given);
  return note === undefined
    ? undefined
    : goOn(ralph, target, await target.folder.engine.reject(target.view.ref, note));
});

export const retryStory = storyCommand('retry', async (ralph, target) =>
  goOn(ralph, target, await target.folder.engine.retry(target.view.ref)),
);

export const retryWithNote = storyCommand('retry-with-note', async (ralph, target, given) => {
  const note = await noteFor(target, given);
  return note === undefined
    ? undefined
    : goOn(ralph, target, await target.folder.engine.retry(target.view.ref, note));
});

export const skipStory = storyCommand('skip', (_, { folder, view }) => folder.engine.skip(view.ref));

async function changeFiles(
  ralph: Ralph,
  { folder, view }: StoryTarget,
  operation: 'revert' | 'restore',
): Promise<void> {
  assertIdle(folder);
  if (await offerSaveAll(ralph, folder))
    tell(await folder.engine[operation](view.ref, new AbortController().signal));
}

export const revertStory = storyCommand('revert', async (ralph, target) => {
  const detail =
    'A new commit takes its code back, and the story is pending again. That commit includes the PRD as it stands, with your edits to it.';
  if (await confirm(`Revert ${storyName(target.view.story)}?`, 'Revert', detail))
    await changeFiles(ralph, target, 'revert');
});

export const restoreAttempt = storyCommand('restore', (ralph, target) =>
  changeFiles(ralph, target, 'restore'),
);
