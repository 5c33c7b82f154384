/** The commands with which a person settles a story. */
import { restoreAttempt as restore } from '../../engine/operations/restore';
import { revertStory as revert } from '../../engine/operations/revert';
import {
  approveStory as approve,
  journalOf,
  rejectStory as reject,
  skipStory as skip,
} from '../../engine/operations/steer';
import { withSession } from '../../engine/operations/withSession';
import { storyName } from '../../engine/present/stories';
import { askText, confirm } from '../inputs';
import { tell } from '../messages';
import { offerSaveAll } from '../runs/saveAll';
import { assertIdle, startRun } from '../runs/startRun';
import type { Ralph } from './command';
import { buildStory, retry, storyCommand } from './story';
import { pastOf, type StoryTarget } from './targets';

function askForNote({ view }: StoryTarget, given: unknown): Thenable<string | undefined> {
  if (typeof given === 'string') return Promise.resolve(given);
  return askText(
    `A note for the next attempt at ${storyName(view.story)}`,
    'Say what is wrong, or what to do differently.',
  );
}

export const approveStory = storyCommand('approveStory', async (ralph, target) => {
  const { folder, file, view } = target;
  const journal = journalOf(folder.project);
  approve(journal, view);
  folder.sync();
  if (folder.isLive) return undefined;
  if (view.record?.awaits === 'start') return buildStory(ralph, target);
  const overrides = journal.state.settingsFor(view.ref.prd);
  return (
    await startRun(ralph, folder, { prds: [file.path], story: view.story.id, overrides, settlesOnly: true })
  )?.outcome;
});

export const rejectStory = storyCommand('rejectStory', async (ralph, target, given) => {
  const note = await askForNote(target, given);
  if (note === undefined) return undefined;
  reject(journalOf(target.folder.project), target.view, note);
  return buildStory(ralph, target);
});

export const retryWithNote = storyCommand('retryWithNote', async (ralph, target, given) => {
  const note = await askForNote(target, given);
  return note === undefined ? undefined : retry(ralph, target, note);
});

export const skipStory = storyCommand('skipStory', (_, { folder, view }) => {
  skip(journalOf(folder.project), view);
  folder.sync();
});

async function errandOn(ralph: Ralph, target: StoryTarget, work: typeof revert): Promise<void> {
  const { folder } = target;
  assertIdle(folder);
  if (!(await offerSaveAll(ralph, folder))) return;
  const said = await withSession(
    { project: folder.project, signal: new AbortController().signal },
    (session) => work(session, pastOf(target)),
  );
  folder.sync();
  tell(said);
}

export const revertStory = storyCommand('revertStory', async (ralph, target) => {
  const detail = 'A new commit takes its code back, and the story is pending again. History stays as it is.';
  if (await confirm(`Revert ${storyName(target.view.story)}?`, 'Revert', detail))
    await errandOn(ralph, target, revert);
});

export const restoreAttempt = storyCommand('restoreAttempt', (ralph, target) =>
  errandOn(ralph, target, restore),
);
