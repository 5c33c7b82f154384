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
  /** Absent where Ralph could not count them. */
  tests: z.optional(z.object({ passed: z.number(), failed: z.number(), skipped: z.number() })),
  /** The tests that failed once, and then passed twice. */
  flaky: z.optional(z.array(text)),
});

export const reviewSchema = z.object({
  approved: z.boolean(),
  criteria: z.array(z.object({ criterion: text, met: z.boolean(), evidence: text })),
  feedback: text,
});

const passedTestSchema = z.object({
  name: text,
  /** It is the visit of this name, and no test. */
  isVisit: z.optional(z.boolean()),
  file: z.optional(text),
  line: z.optional(z.number()),
  /** How it fails without the story's change: on an assertion, or because the code that it tests is not there. */
  withoutChange: z.optional(z.enum(['fails', 'cannot-load'])),
});

/** The paths start at the journal's folder. */
const visitSchema = z.object({
  name: text,
  widths: z.optional(z.array(z.number())),
  script: text,
  withoutChange: passedTestSchema.shape.withoutChange,
  before: z.optional(text),
  after: z.optional(text),
});

/** What keeps a story from being proven. */
const gapSchema = z.object({
  kind: z.enum(['unproven', 'criterion', 'survivor', 'skipped', 'unseen']),
  text,
  criterion: z.optional(text),
  file: z.optional(text),
  line: z.optional(z.number()),
  /** It is worth sending the agent back for. */
  isFixable: z.boolean(),
});

/** What the gates have found out about an attempt. */
export const evidenceSchema = z.object({
  /** The agent that built the work. */
  agent: z.optional(text),
  checks: z.array(checkResultSchema),
  review: z.optional(reviewSchema),
  /** The first few tests that fail without the change, and pass with it. */
  provenBy: z.optional(z.array(passedTestSchema)),
  /** The tests that the agent has named for the criteria, where Ralph has seen them pass. */
  criterionTests: z.optional(z.array(z.extend(passedTestSchema, { criterion: text }))),
  /** The criteria that ask only for checks, which have passed. */
  criterionChecks: z.optional(z.array(z.object({ criterion: text, checks: z.array(text) }))),
  /** Absent where nobody looked for any, as before each criterion had to be shown. */
  gaps: z.optional(z.array(gapSchema)),
  /** The story's own, which have passed. Present, if empty, where Ralph has looked at the page. */
  visits: z.optional(z.array(visitSchema)),
  /** The scripts of earlier visits that the story has rightly outdated. */
  retiredVisits: z.optional(z.array(text)),
  /** Hints for a reviewer. */
  notes: z.optional(z.array(text)),
  /** The story was never meant to have a test, as with docs or a refactoring. */
  needsNoTest: z.optional(z.boolean()),
  /** What the work does to tests or checks that were there, and the reviewer's verdict on that. */
  testChanges: z.optional(z.object({ findings: z.array(text), review: z.optional(reviewSchema) })),
  /** From the agent. The paths start at the journal's folder. */
  pictures: z.optional(z.array(text)),
});

export const proofSchema = z.enum(['proven', 'reviewed', 'checked', 'unchecked']);

/** A code from a later version costs only the hints, and not the event. */
export const problemsSchema = z.catch(z.optional(z.array(problemSchema)), undefined);

export const failureSchema = z.object({
  reason: text,
  /** What the next attempt needs to see, such as a check's output. */
  detail: z.optional(text),
  /** Of the page that failed. Its path starts at the journal's folder. */
  picture: z.optional(text),
  /** The work was fine, but other work landed first. Building it again costs no attempt. */
  isConflict: z.optional(z.boolean()),
  problems: problemsSchema,
});

export const pullRequestSchema = z.object({
  url: text,
  number: z.number(),
  branch: text,
  base: text,
  state: z.enum(['open', 'merged', 'closed']),
  /** The newest commit of its branch, and the commit that merged it. */
  head: text,
  merge: z.optional(text),
  /** A few words, such as "a review". */
  waitsFor: z.optional(text),
});

export const usageSchema = z.partial(
  z.object({ inputTokens: z.number(), outputTokens: z.number(), costUsd: z.number() }),
);

export const outcomeSchema = z.enum(['complete', 'failed', 'not-started', 'unfinished', 'stopped']);

export type StoryRef = z.output<typeof storyRefSchema>;
export type Kept = z.output<typeof keptSchema>;
export type CheckResult = z.output<typeof checkResultSchema>;
export type PassedTest = z.output<typeof passedTestSchema>;
export type Evidence = z.output<typeof evidenceSchema>;
export type ProofLevel = z.output<typeof proofSchema>;
export type Review = z.output<typeof reviewSchema>;
export type Failure = z.output<typeof failureSchema>;
export type RunOutcome = z.output<typeof outcomeSchema>;
export type PullRequestState = z.output<typeof pullRequestSchema>;
export type Gap = z.output<typeof gapSchema>;
export type KeptVisit = z.output<typeof visitSchema>;
