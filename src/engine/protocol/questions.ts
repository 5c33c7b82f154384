import * as z from 'zod';
import { RalphError } from '../../base/errors';
import { problemSchema } from '../../base/problem';

export const questionSchema = z.object({
  /** What the question is about. */
  problem: problemSchema,
  message: z.string(),
  /** Files, or output. */
  details: z.array(z.string()).optional(),
  choices: z.array(z.object({ id: z.string(), label: z.string(), takesNote: z.boolean().optional() })),
  /** The ID that a confirmation in advance, or Resume, chooses. Absent where only the user may decide. */
  defaultChoice: z.string().optional(),
  /** What to tell a user who could not be asked. */
  hint: z.string().optional(),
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
