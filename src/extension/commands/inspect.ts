/** The commands that show what a run has done. */
import { join, relative } from 'node:path';
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { attemptLabel, attemptName, workState } from '../../engine/present';
import type { LiveWork } from '../../engine/protocol';
import { tell } from '../messages';
import { plainLabel } from '../plain';
import { userOverrides } from '../settings';
import { sidesOf } from '../views/liveChanges';
import { textUri } from '../virtualDocuments';
import type { Command } from './command';
import { showDiffs } from './diffs';
import { storyCommand } from './story';
import { chooseFolder, pickOne, type StoryTarget } from './targets';

export const showChanges = storyCommand('show-changes', async (_, target) => {
  const { story } = target.view;
  if (workState(target.view) === 'running') {
    const work = await liveWorkOf(target);
    const resources = work.changes.map((change) => [
      vscode.Uri.file(join(work.root, change.path)),
      ...sidesOf(target.folder, work, change),
    ]);
    if (resources.length === 0) return tell(`${story.id} has changed no file yet.`);
    return vscode.commands.executeCommand<undefined>(
      'vscode.changes',
      plainLabel(`${story.id} ${story.title}`, 60),
      resources,
    );
  }
  const files = await target.folder.engine.changesOf(target.view.ref);
  if (files.length === 0) throw new RalphError(`${story.id} changed no file.`);
  await showDiffs(target.folder, `${story.id} ${story.title}`, files, target.view.ref);
});

async function liveWorkOf({ folder, view }: StoryTarget): Promise<LiveWork> {
  const work = await folder.engine.liveWork(view.ref);
  if (!work) throw new RalphError(`No agent is working on ${view.story.id} right now.`);
  return work;
}

export const openWorktree = storyCommand('open-worktree', async (_, target) => {
  const { root, folder } = target.folder.project;
  const uri = vscode.Uri.file(join((await liveWorkOf(target)).root, relative(root, folder)));
  await vscode.commands.executeCommand('vscode.openFolder', uri, { forceNewWindow: true });
  return uri.fsPath;
});

export const showTranscript = storyCommand('show-transcript', async (_, { folder, view }) => {
  const attempt = await pickOne(view.record?.attempts.toReversed() ?? [], 'Which attempt?', (each) => ({
    label: plainLabel(attemptLabel(each)),
    detail: plainLabel(each.end?.failure?.reason ?? ''),
  }));
  if (!attempt) return;
  const name = `${view.story.id} ${attemptName(attempt)}.log`;
  await vscode.window.showTextDocument(textUri(name, await folder.engine.transcriptOf(attempt)));
});

export const showPrompt = storyCommand('show-prompt', async (_, target) => {
  const prompt = await target.folder.engine.promptFor(target.view.ref, userOverrides());
  await vscode.window.showTextDocument(textUri(`${target.view.story.id} prompt.md`, prompt));
});

export const showReport: Command = async ({ folders, reports }, argument) => {
  const folder = await chooseFolder(folders, argument, ({ run }) => run !== undefined);
  if (folder) await reports.show(folder);
};
