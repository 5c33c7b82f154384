/** A run's questions, as the editor's own dialogs and notifications. */
import * as vscode from 'vscode';
import { type Answer, detailLines, type Question, type RunHost } from '../../engine/protocol/questions';
import type { Folder } from '../folder';
import { plainMessage } from '../plain';

const MOST_CRITERIA = 6;
const REVIEW_COMMANDS: Record<string, string> = {
  Approve: 'ralph.approveStory',
  'Reject with a Note': 'ralph.rejectStory',
  Skip: 'ralph.skipStory',
};

/** The buttons call the story's own commands, whose answer reaches the run through the journal. */
async function showReview(
  folder: Folder,
  { message, choices }: Question,
  { story, criteria, hasChanges }: NonNullable<Question['review']>,
): Promise<void> {
  const args = [folder.uriOf(folder.pathOf(story.prd)), story.story];
  folder.sync();
  if (hasChanges) await vscode.commands.executeCommand('ralph.showChanges', ...args);
  const shown = criteria.slice(0, MOST_CRITERIA).map((text) => text.replace(/\.$/, ''));
  const text = shown.length > 0 ? `${message} Verify: ${shown.join('; ')}.` : message;
  const command =
    REVIEW_COMMANDS[(await vscode.window.showWarningMessage(plainMessage(text), ...choices)) ?? ''];
  if (command) await vscode.commands.executeCommand(command, ...args);
}

async function ask<Choice extends string>(question: Question<Choice>): Promise<Answer<Choice> | undefined> {
  const message = plainMessage(question.message);
  const details = detailLines(question).map(plainMessage);
  // Before a run the person has just pressed a button. During one they may be typing, so nothing is modal.
  const choice =
    question.kind === 'held'
      ? await vscode.window.showWarningMessage(
          [message, ...details.slice(0, 3)].join(' '),
          ...question.choices,
        )
      : await vscode.window.showWarningMessage(
          message,
          { modal: true, detail: details.join('\n') },
          ...question.choices,
        );
  return choice && { choice };
}

/** `wasCancelled` tells a person's "no" from a fault, which alone needs a message. */
export function editorHost(folder: Folder, signal: AbortSignal): RunHost & { wasCancelled: boolean } {
  return {
    isAttended: true,
    wasCancelled: false,
    signal,
    async ask(question) {
      if (question.review) return showReview(folder, question, question.review).then(() => undefined);
      const answer = await ask(question);
      this.wasCancelled = !answer;
      return answer;
    },
  };
}
