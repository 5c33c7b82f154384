/** The commands with which the user decides about a story. */
import * as vscode from 'vscode';
import { storyName, whenTakenUp, workState } from '../../engine/present';
import type { Decided } from '../../engine/protocol';
import { signalOf } from '../cancellation';
import { commentText } from '../comments';
import { askForNote, confirm } from '../inputs';
import { commandButton, offer, tell } from '../messages';
import { plainLabel } from '../plain';
import { announce } from '../runs/announce';
import { offerSaveAll } from '../runs/saveAll';
import { assertIdle, editorClient, hostRun, startRun } from '../runs/startRun';
import type { Command, Ralph } from './command';
import { buildStory, storyCommand } from './story';
import { pickOne, storyAt, type StoryTarget } from './targets';

/** Asks for a note, and adds the comments on the story's diff. They are deleted once the note is on record. */
async function refine(ralph: Ralph, target: StoryTarget, given: unknown): Promise<unknown> {
  const { folder, file, view } = target;
  const drafts = ralph.comments.about(target);
  const typed =
    typeof given === 'string' ? given : await askForNote(`Refine ${storyName(view.story)}`, drafts.length);
  if (typed === undefined) return undefined;
  const refinement = [typed, ...drafts.map(commentText)].filter(Boolean).join('\n\n');
  const watching = folder.engine.watch((event) => {
    if ((event.type === 'refinementRequested' || event.type === 'storyReset') && event.key === view.ref.key)
      ralph.comments.remove(drafts);
  });
  const run = startRun(ralph, folder, { prds: [file.path], story: view.story.id, refinement });
  return (await run.finally(() => watching.dispose()))?.outcome;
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
  // The tick shows that it went well, but after the last one there is a next step.
  const isLast = folder.viewOf(target.file).stories.every((each) => workState(each) === 'done');
  if (approval.result.outcome !== 'complete' || isLast) void announce(folder, approval.result);
  return approval.result.outcome;
});

export const refineStory = storyCommand('refine', refine);

// The same action, under the IDs that key bindings may name.
export { refineStory as rejectStory, refineStory as retryWithNote };

/** The comments on a story's diff become the note that it is refined with. */
export const sendComments: Command = async (ralph, argument) => {
  const draft =
    ralph.comments.add(argument) ??
    (await pickOne(ralph.comments.onePerStory(), 'Which story?', ({ ref }) => ({
      label: plainLabel(ref.story),
      description: plainLabel(ref.prd),
    })));
  const target = draft && storyAt(ralph.folders, draft);
  return target && refine(ralph, target, undefined);
};

export const addComment: Command = ({ comments }, reply) => void comments.add(reply);

export const deleteComment: Command = ({ comments }, comment) => comments.removeShown(comment);

export const retryStory = storyCommand('retry', async (ralph, target) =>
  goOn(ralph, target, await target.folder.engine.retry(target.view.ref)),
);

export const skipStory = storyCommand('skip', async (_, target) => {
  const { folder, view } = target;
  const news = await folder.engine.skip(view.ref);
  if (view.record?.awaits !== 'commit') return tell(news);
  return void offer('showWarningMessage', news, commandButton('Revert', 'ralph.revertStory', target));
});

async function changeFiles(
  ralph: Ralph,
  { folder, view }: StoryTarget,
  operation: 'revert' | 'restore',
): Promise<void> {
  assertIdle(folder);
  if (!(await offerSaveAll(ralph, folder))) return;
  const title = `${operation === 'revert' ? 'Reverting and checking' : 'Restoring'} ${plainLabel(view.story.id)}`;
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  const news = await vscode.window.withProgress(options, (_, token) =>
    operation === 'revert'
      ? folder.engine.revert(view.ref, editorClient(ralph, folder, signalOf(token)))
      : folder.engine.restore(view.ref, signalOf(token)),
  );
  tell(news);
}

export const revertStory = storyCommand('revert', async (ralph, target) => {
  const detail =
    'A new commit undoes its code, and the story is pending again. That commit includes the PRD as it stands, with your edits to it.';
  if (await confirm(`Revert ${storyName(target.view.story)}?`, 'Revert', detail))
    await changeFiles(ralph, target, 'revert');
});

export const restoreAttempt = storyCommand('restore', (ralph, target) =>
  changeFiles(ralph, target, 'restore'),
);
