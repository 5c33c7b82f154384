import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { commandsFor, STORY_COMMANDS } from '../../editor/storyCommands';
import { actionsFor, criterionViews, type StoryAction, storyDetail } from '../../engine/present';
import { isInside } from '../../workspace/files';
import { revealStory } from '../documents';
import { plainLabel } from '../plain';
import { startRun } from '../runs/startRun';
import { storyClick } from '../settings';
import type { StoryTree } from '../views/tree';
import type { CriterionTarget } from '../views/treeItems';
import type { Command, Ralph } from './command';
import { chooseStory, isRow, type StoryTarget } from './targets';

/** A command about one story. From the palette it offers the stories to which its action applies. */
export function storyCommand(
  action: StoryAction | undefined,
  act: (ralph: Ralph, target: StoryTarget, more: unknown) => unknown,
): Command {
  return async (ralph, ...args) => {
    const target = await chooseStory(
      ralph.folders,
      args,
      (view) => !action || actionsFor(view).includes(action),
    );
    return target && act(ralph, target, args[2]);
  };
}

/** A run that is at work takes the story into its queue. */
export async function buildStory(ralph: Ralph, { folder, file, view }: StoryTarget): Promise<unknown> {
  return (await startRun(ralph, folder, { prds: [file.path], story: view.story.id }))?.outcome;
}

export const runStory = storyCommand('run', buildStory);

/** The row that a command was given, or else the one that was clicked. */
async function storyRow(tree: StoryTree, argument: unknown): Promise<StoryTarget | undefined> {
  const row = isRow(argument) ? argument : await tree.selectedRow();
  return row && 'view' in row ? (row as StoryTarget) : undefined;
}

export const openStory: Command = async ({ tree }, argument) => {
  const row = await storyRow(tree, argument);
  if (!row) return;
  const { folder, file, view, criterion } = row as CriterionTarget;
  const { test, visit } = ('criterion' in row && criterionViews(view)[criterion]) || {};
  const pictures = [visit?.before, visit?.after].flatMap(
    (path) => (path && folder.engine.pictureAt(path)) || [],
  );
  for (const [index, path] of pictures.entries())
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path), {
      viewColumn: index + 1,
      preserveFocus: true,
    });
  if (pictures.length > 0) return;
  const { file: testFile, line = 1 } = test ?? {};
  const path = testFile && resolve(folder.project.root, testFile);
  // The test may be on a branch that is not merged yet.
  if (!path || !isInside(folder.project.root, path) || !existsSync(path))
    return revealStory(folder.uriOf(file.path), view.story, { criterion, preserveFocus: true });
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  await vscode.window.showTextDocument(folder.uriOf(path), { selection, preserveFocus: true });
};

/** By default a click only offers, so that a stray one spends no money. */
export const clickStory: Command = async ({ folders, tree }, argument) => {
  const row = await storyRow(tree, argument);
  // The story may have moved on since its row was drawn.
  const target = row && (await chooseStory(folders, [row], () => true));
  if (!target) return undefined;
  const { folder, file, view } = target;
  const actions = vscode.workspace.isTrusted && storyClick() !== 'open' ? actionsFor(view) : [];
  // A tree that has the focus takes it back after each refresh, which would close a quick pick as it opens.
  await revealStory(folder.uriOf(file.path), view.story, { preserveFocus: actions.length === 0 });
  const starts = actions.find((action) => action === 'run' || action === 'retry');
  if (storyClick() === 'run' && starts && !view.refinement)
    return vscode.commands.executeCommand(STORY_COMMANDS[starts].command, target);
  return actions.length > 0 ? offerActions(target) : undefined;
};

export const storyActions = storyCommand(undefined, (_, target) => offerActions(target));

async function offerActions(target: StoryTarget): Promise<unknown> {
  const { view } = target;
  const picked = await vscode.window.showQuickPick(
    commandsFor(view).map(({ icon, title, command }) => ({ label: `$(${icon}) ${title}`, command })),
    {
      title: plainLabel(`${view.story.id} ${view.story.title}`, 80),
      placeHolder: plainLabel(storyDetail(view)) || 'What would you like to do?',
    },
  );
  return picked && vscode.commands.executeCommand(picked.command, target);
}
