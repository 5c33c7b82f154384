/** A run's questions, as dialogs and notifications. The run may be this window's, or a terminal's. */
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { STORY_COMMANDS } from '../../editor/storyCommands';
import { type AskedQuestion, detailLines, type Question } from '../../engine/protocol';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { showError, tell } from '../messages';
import { plainLabel, plainMessage } from '../plain';

const MOST_CRITERIA = 6;

export function showQuestions(folders: Folders): vscode.Disposable {
  return folders.onChange(() => {
    if (!vscode.workspace.isTrusted) return;
    for (const folder of folders.reporters) {
      const shown = folder.shownQuestions;
      for (const asked of folder.engine.openQuestions.filter(({ id }) => !shown.has(id))) {
        shown.add(asked.id);
        ask(folder, asked).catch((error: unknown) => {
          if (!(error instanceof RalphError)) throw error;
          void showError(error, folder);
        });
      }
    }
  });
}

async function ask(folder: Folder, { id, pid, holdsRun, question }: AskedQuestion): Promise<void> {
  const { problem, choices } = question;
  const isOwn = pid === process.pid;
  // Before a run of this window the user has just pressed a button. Otherwise they may be typing.
  const isModal = isOwn && !holdsRun;
  const details = detailLines(question).map(plainMessage);
  const buttons = choices.map((choice) => ({ ...choice, title: plainLabel(choice.label) }));
  const message = plainMessage(question.message);
  if (isOwn && problem.code === 'needs-review' && problem.hasChanges)
    await vscode.commands.executeCommand(
      'ralph.showChanges',
      folder.uriOf(folder.pathOf(problem.prd)),
      problem.story,
    );

  const choice = isModal
    ? await vscode.window.showWarningMessage(message, { modal: true, detail: details.join('\n') }, ...buttons)
    : await vscode.window.showWarningMessage(
        `${message} ${plainMessage(summaryOf(question))}`.trim(),
        ...buttons,
      );
  // A notification that is closed leaves the question open.
  if (!choice && !isModal) return;
  if (choice && 'criteria' in problem) return decideOnStory(folder, problem, choice.id);
  if (!(await folder.engine.answer(id, choice?.id)) && choice) tell('That question is no longer open.');
}

/** No extension can close its own notification, so the run may have ended or the story moved on. */
async function decideOnStory(
  folder: Folder,
  { prd, story }: { prd: string; story: string },
  choice: string,
): Promise<void> {
  folder.reread();
  const file = folder.prdNamed(prd) ?? folder.include(folder.pathOf(prd));
  const view = folder.storiesOf(file).find((each) => each.story.id === story);
  if (view?.state !== 'needs-review') return tell(`${story} no longer waits for your review.`);
  const action = choice === 'approve' || choice === 'skip' ? choice : 'refine';
  await vscode.commands.executeCommand(STORY_COMMANDS[action].command, { folder, file, view });
}

/** A notification has one line for all the details. */
function summaryOf(question: Question): string {
  const { problem } = question;
  if (!('criteria' in problem)) return detailLines(question).slice(0, 3).join(' ');
  const criteria = problem.criteria.slice(0, MOST_CRITERIA).map((text) => text.replace(/\.$/, ''));
  return criteria.length > 0 ? `Verify: ${criteria.join('; ')}.` : '';
}
