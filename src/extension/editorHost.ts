/** A run's questions, as the editor's own dialogs and notifications. */
import * as vscode from 'vscode';
import { type Answer, detailLines, type Question, type RunHost } from '../loop/host';
import { plainMessage } from './plain';

export function askForNote(storyId: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: plainMessage(`A note for the next attempt at ${storyId}`),
    prompt: 'Say what is wrong, or what to do differently.',
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : 'The agent needs a few words.'),
  });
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
export function editorHost(signal: AbortSignal): RunHost & { wasCancelled: boolean } {
  return {
    isAttended: true,
    wasCancelled: false,
    signal,
    async ask(question) {
      const answer = await ask(question);
      this.wasCancelled = !answer;
      return answer;
    },
  };
}
