import * as z from 'zod/mini';
import { RalphError } from '../../base/errors';
import { problemSchema } from '../../base/problem';

export const questionSchema = z.object({
  /** What the question is about. */
  problem: problemSchema,
  message: z.string(),
  /** Files, or output. */
  details: z.optional(z.array(z.string())),
  choices: z.array(z.object({ id: z.string(), label: z.string(), takesNote: z.optional(z.boolean()) })),
  /** The ID that a confirmation in advance, or Resume, chooses. Absent where only the user may decide. */
  defaultChoice: z.optional(z.string()),
  /** What to tell a user who could not be asked. */
  hint: z.optional(z.string()),
});

export type Question<ChoiceId extends string = string> = z.output<typeof questionSchema> & {
  choices: { id: ChoiceId }[];
};

const MOST_DETAILS = 15;

export function detailLines({ details = [] }: Pick<Question, 'details'>): string[] {
  const more = details.length - MOST_DETAILS;
  return more > 1 ? [...details.slice(0, MOST_DETAILS), `and ${more} more`] : details;
}

/** The question as an error, for when nobody has answered it. */
export function unanswered(question: Question): RalphError {
  const lines = [question.message, ...detailLines(question).map((line) => `  ${line}`), question.hint];
  return new RalphError(lines.filter(Boolean).join('\n'), question.problem);
}
