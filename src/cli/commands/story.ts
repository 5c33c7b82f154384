/** The commands that steer one story. */
import { restoreAttempt } from '../../engine/operations/restore';
import { revertStory } from '../../engine/operations/revert';
import { approveStory, journalOf, rejectStory, retryStory, skipStory } from '../../engine/operations/steer';
import { withSession } from '../../engine/operations/withSession';
import { isLive } from '../../engine/store/lock';
import { interruption } from '../ask';
import type { PrdFlag } from '../choosePrd';
import { chooseStory } from '../chooseStory';
import { EXIT_CODES } from '../exitCodes';
import { print } from '../output';
import { COMPLETE } from '../runDisplay';
import { runAndShow } from './run';

interface NoteFlags extends PrdFlag {
  note?: string;
}

export async function approve(id: string, flags: PrdFlag): Promise<number> {
  const { project, file, view } = await chooseStory(id, flags);
  const journal = journalOf(project);
  approveStory(journal, view);
  if (isLive(journal) || view.record?.awaits === 'start') {
    print(
      `${view.story.id} is approved. ${isLive(journal) ? 'The run takes it from here.' : '"ralph run" builds it.'}`,
    );
    return 0;
  }
  const overrides = journal.state.settingsFor(view.ref.prd);
  const result = await runAndShow(
    { project, prds: [file.path], story: view.story.id, overrides, settlesOnly: true },
    {},
  );
  if (result.isAllDone) print(COMPLETE);
  journal.sync();
  return journal.state.recordOf(view.ref)?.state === 'done' ? 0 : EXIT_CODES[result.outcome];
}

export async function reject(id: string, flags: NoteFlags): Promise<number> {
  const { project, view } = await chooseStory(id, flags);
  const isUnstarted = view.record?.awaits === 'start';
  rejectStory(journalOf(project), view, flags.note ?? '');
  print(
    isUnstarted
      ? `${view.story.id} is skipped. "ralph retry" undoes that.`
      : `${view.story.id} is pending again, and its next attempt gets your note.`,
  );
  return 0;
}

export async function retry(id: string, flags: NoteFlags): Promise<number> {
  const { project, view } = await chooseStory(id, flags);
  const journal = journalOf(project);
  retryStory(journal, view, flags.note);
  print(
    `${view.story.id} is pending again. ${isLive(journal) ? 'The run takes it from here.' : '"ralph run" builds it.'}`,
  );
  return 0;
}

export async function skip(id: string, flags: PrdFlag): Promise<number> {
  const { project, view } = await chooseStory(id, flags);
  skipStory(journalOf(project), view);
  print(`${view.story.id} is skipped. "ralph retry" undoes that.`);
  return 0;
}

function errandOn(work: typeof revertStory): (id: string, flags: PrdFlag) => Promise<number> {
  return async (id, flags) => {
    const past = await chooseStory(id, flags);
    print(
      await withSession({ project: past.project, signal: interruption() }, (session) => work(session, past)),
    );
    return 0;
  };
}

export const revert = errandOn(revertStory);
export const restore = errandOn(restoreAttempt);
