/** What a run needs from the editor or the terminal that started it. */
import type { StoryRef } from './events';

export interface Question<Choice extends string = string> {
  kind: 'repository' | 'dirty' | 'leftover' | 'twin' | 'baseline' | 'setup' | 'held' | 'review';
  message: string;
  /** Files, or output. */
  details?: string[];
  choices: readonly Choice[];
  /** What `--yes` and `ralph resume` answer. Absent where only a person may decide. */
  defaultChoice?: Choice;
  /** What to tell a person who could not be asked. */
  hint: string;
  /** What a `review` is about. */
  review?: { story: StoryRef; criteria: string[]; hasChanges: boolean };
}

export interface Answer<Choice extends string = string> {
  choice: Choice;
  note?: string;
}

export interface RunHost {
  /** Whether a person can answer. Without one, a hold ends the run. */
  isAttended: boolean;
  /** Undefined means that nobody answered. `signal` says that the answer is no longer needed. */
  ask<Choice extends string>(
    question: Question<Choice>,
    signal?: AbortSignal,
  ): Promise<Answer<Choice> | undefined>;
  /** Stops the run. A reason that is a string becomes its last message. */
  signal: AbortSignal;
}

const MOST_DETAILS = 15;

export function detailLines({ details = [] }: Pick<Question, 'details'>): string[] {
  const more = details.length - MOST_DETAILS;
  return more > 1 ? [...details.slice(0, MOST_DETAILS), `and ${more} more`] : details;
}

export function unanswered(question: Question): string {
  return [question.message, ...detailLines(question).map((line) => `  ${line}`), question.hint].join('\n');
}
