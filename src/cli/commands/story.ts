/** The commands that steer one story. */
import type { StoryView } from '../../engine/present';
import { whenTakenUp } from '../../engine/present';
import type { Decided } from '../../engine/protocol';
import { interruption } from '../ask';
import type { PrdFlag } from '../choosePrd';
import { chooseStory, type ChosenStory } from '../chooseStory';
import { print } from '../output';
import { finishRun } from '../showRun';
import { inTerminal } from '../terminalClient';

interface NoteFlags extends PrdFlag {
  note?: string;
}

function whatNext({ ralph, view }: ChosenStory, decided: Decided): string {
  return decided === 'queued' ? whenTakenUp(ralph.state, view.ref) : '"ralph run" builds it.';
}

function subjectOf({ story, refinement }: StoryView): string {
  return refinement ? `The refinement of ${story.id}` : story.id;
}

export async function approve(id: string, flags: PrdFlag): Promise<number> {
  const chosen = await chooseStory(id, flags);
  const { ralph, view } = chosen;
  const approval = await inTerminal(ralph, {}, (client) => ralph.approve(view.ref, client));
  if (!('result' in approval)) {
    print(`${subjectOf(view)} is approved. ${whatNext(chosen, approval.is)}`);
    return 0;
  }
  const code = finishRun(ralph, approval.result, {});
  return approval.is === 'landed' ? 0 : code;
}

export async function reject(id: string, flags: NoteFlags): Promise<number> {
  const { ralph, view } = await chooseStory(id, flags);
  const decided = await ralph.reject(view.ref, flags.note ?? '');
  print(
    decided === 'skipped'
      ? `${view.story.id} is skipped. "ralph retry" undoes that.`
      : `${subjectOf(view)} is pending again, and its next attempt gets your note.`,
  );
  return 0;
}

export async function retry(id: string, flags: NoteFlags): Promise<number> {
  const chosen = await chooseStory(id, flags);
  const decided = await chosen.ralph.retry(chosen.view.ref, flags.note);
  print(`${subjectOf(chosen.view)} is pending again. ${whatNext(chosen, decided)}`);
  return 0;
}

export async function skip(id: string, flags: PrdFlag): Promise<number> {
  const { ralph, view } = await chooseStory(id, flags);
  print(`${await ralph.skip(view.ref)}${view.refinement ? '' : ' "ralph retry" makes it pending again.'}`);
  return 0;
}

export async function revert(id: string, flags: PrdFlag): Promise<number> {
  const { ralph, view } = await chooseStory(id, flags);
  print(await inTerminal(ralph, {}, (client) => ralph.revert(view.ref, client)));
  return 0;
}

export async function restore(id: string, flags: PrdFlag): Promise<number> {
  const { ralph, view } = await chooseStory(id, flags);
  print(await ralph.restore(view.ref, interruption()));
  return 0;
}
