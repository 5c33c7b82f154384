/** The values that several events hold. */
import * as z from 'zod/mini';
import { problemSchema } from '../../base/problem';

const text = z.string();

export const storyRefSchema = z.object({
  prd: text,
  story: text,
  /** Stays the same when the story is reworded, and differs for a later story that reuses its ID. */
  key: text,
});

export const rangeSchema = z.object({ from: text, to: text });

/** Work that is on no branch. */
export const keptSchema = z.extend(rangeSchema, {
  ref: text,
  /** Copies of its files that git would not record, in a folder beside the journal. */
  leftOut: z.optional(z.object({ dir: text, paths: z.array(text) })),
});

export const checkResultSchema = z.object({
  command: text,
  outcome: z.enum(['passed', 'failed', 'ignored']),
  seconds: z.number(),
});

export const reviewSchema = z.object({
  approved: z.boolean(),
  criteria: z.array(z.object({ criterion: text, met: z.boolean(), evidence: text })),
  feedback: text,
});

/** A code from a later version costs only the hints, and not the event. */
export const problemsSchema = z.catch(z.optional(z.array(problemSchema)), undefined);

export const failureSchema = z.object({
  reason: text,
  /** What the next attempt needs to see, such as a check's output. */
  detail: z.optional(text),
  /** The work was fine, but other work landed first. Building it again costs no attempt. */
  isConflict: z.optional(z.boolean()),
  problems: problemsSchema,
});

export const usageSchema = z.partial(
  z.object({ inputTokens: z.number(), outputTokens: z.number(), costUsd: z.number() }),
);

export const outcomeSchema = z.enum(['complete', 'failed', 'not-started', 'unfinished', 'stopped']);

export type StoryRef = z.output<typeof storyRefSchema>;
export type Kept = z.output<typeof keptSchema>;
export type CheckResult = z.output<typeof checkResultSchema>;
export type Review = z.output<typeof reviewSchema>;
export type Failure = z.output<typeof failureSchema>;
export type RunOutcome = z.output<typeof outcomeSchema>;
