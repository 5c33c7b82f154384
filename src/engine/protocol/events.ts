/**
 * What a run records, one JSON object a line. `ralph run --json` prints these and journals on disk hold
 * them, so types and fields may be added but never changed. Paths start at the top of the checkout;
 * `log` and `copy` start at the journal's folder.
 */
import * as z from 'zod/mini';
import { tryParseJson } from '../../base/json';
import { overridesSchema } from '../../workspace/runOptions';
import { questionSchema } from './questions';
import { recordedRequestSchema } from './requests';
import {
  checkResultSchema,
  evidenceSchema,
  failureSchema,
  keptSchema,
  outcomeSchema,
  problemsSchema,
  proofSchema,
  pullRequestSchema,
  rangeSchema,
  reviewSchema,
  storyRefSchema,
  usageSchema,
} from './values';

export const JOURNAL_VERSION = 1;

/** The `attempt` of work that lands on the user's approval, with no agent. */
export const APPROVAL_ATTEMPT = 0;

const text = z.string();
const texts = z.array(text);

function event<Type extends string, Shape extends z.core.$ZodShape>(
  type: Type,
  shape: Shape,
): z.ZodMiniObject<{ type: z.ZodMiniLiteral<Type>; time: z.ZodMiniString } & Shape> {
  return z.object({ type: z.literal(type), time: text, ...shape });
}

const story = storyRefSchema.shape;
const landed = { ...story, commit: z.optional(text), work: z.optional(rangeSchema) };

const storyDone = event('storyDone', {
  ...landed,
  files: texts,
  unchecked: z.boolean(),
  proof: z.catch(z.optional(proofSchema), undefined),
  /** Only earlier versions wrote these two: files that the user left out of the commit, and where the tick went. */
  uncommitted: z.optional(texts),
  isTickedAtHome: z.optional(z.boolean()),
  summary: text,
  patterns: texts,
});

const storyNeedsReview = event('storyNeedsReview', {
  ...landed,
  reason: text,
  kept: z.optional(keptSchema),
  /** What an approval would let go ahead: the agent, kept work, or the tick for work that is committed. */
  awaits: z.enum(['start', 'work', 'commit']),
  problems: problemsSchema,
  files: z.optional(texts),
  summary: z.optional(text),
  patterns: z.optional(texts),
});

const storyReverted = event('storyReverted', landed);

/** What the journal is to say once a commit exists. */
export const landingEventSchema = z.discriminatedUnion('type', [
  z.omit(storyDone, { time: true }),
  z.omit(storyNeedsReview, { time: true }),
  z.omit(storyReverted, { time: true }),
]);

export const entrySchema = z.discriminatedUnion('type', [
  event('runStarted', {
    version: z.number(),
    run: text,
    prds: texts,
    /** Absent where the run only lands an approved story. */
    agent: z.optional(text),
    /** What is confined, in one line. */
    confinement: z.optional(text),
    /** The choices that a later `approve` or `merge` has to repeat. */
    settings: z.catch(overridesSchema, {}),
    /** The rest of the request, for Resume. Older journals lack it. */
    request: z.catch(z.optional(recordedRequestSchema), undefined),
  }),
  // A workstream is the work on one PRD. It is detached where its commits wait for a merge.
  event('workstreamStarted', {
    prd: text,
    feature: z.optional(text),
    branch: z.optional(text),
    base: text,
    isDetached: z.boolean(),
    checks: texts,
  }),
  event('progress', { prd: text, done: z.number(), total: z.number() }),
  event('stepStarted', { prd: text, step: text, log: text }),
  event('stepEnded', { prd: text, log: text }),
  // `with` names the other stories of the attempt. What later events say of this story then holds for them too.
  event('attemptStarted', {
    ...story,
    title: text,
    attempt: z.number(),
    log: text,
    with: z.optional(z.array(storyRefSchema)),
  }),
  event('attemptEnded', {
    ...story,
    log: text,
    failure: z.optional(failureSchema),
    // The agent's report.
    summary: z.optional(text),
    patterns: z.optional(texts),
    ...evidenceSchema.shape,
  }),
  event('usage', { prd: text, key: z.optional(text), usage: usageSchema }),
  storyDone,
  storyNeedsReview,
  event('storyFailed', { ...story, reason: text, kept: z.optional(keptSchema) }),
  event('storyInterrupted', { ...story, kept: z.optional(keptSchema), isSetAside: z.optional(z.boolean()) }),
  event('storyApproved', story),
  event('storyReset', { ...story, note: z.optional(text) }),
  event('storySkipped', story),
  // The story is done and stays so. What later events say of it is about this follow-up, until that lands or is skipped.
  event('refinementRequested', {
    ...story,
    note: text,
    /** The commit that the note is about. */
    about: z.optional(text),
    /** The ID of the comment, or the failed checks, that it comes from. */
    feedback: z.optional(text),
    /** It belongs to the whole PRD, and `story` is an ID of its own. */
    isOfPrd: z.optional(z.boolean()),
  }),
  storyReverted,
  // The user wants this story built or landed next. The overrides apply if that takes a run of its own.
  event('storyQueued', { ...story, overrides: z.optional(overridesSchema) }),
  event('queueCleared', {}),
  event('finalChecks', { prd: text, checks: z.array(checkResultSchema), failure: z.optional(failureSchema) }),
  event('finalReview', { prd: text, review: reviewSchema }),
  event('workstreamEnded', {
    prd: text,
    outcome: outcomeSchema,
    branch: z.optional(text),
    unmerged: z.boolean(),
  }),
  event('branchChanged', {
    prd: text,
    branch: text,
    unmerged: z.boolean(),
    /** The commits since `base` are meant for another branch, which could not move. Without a name, that is a detached HEAD. */
    waitsFor: z.optional(z.object({ branch: z.optional(text), base: text })),
  }),
  // The PRD has been renamed. A path with an `@` at its end holds the history of one that another has replaced.
  event('prdMoved', { prd: text, from: text }),
  event('pullRequestChanged', { prd: text, pullRequest: pullRequestSchema }),
  // Ralph has changed nothing for a comment or a failed check, and this is why.
  event('feedbackDeclined', { prd: text, id: text, reason: text }),
  event('merged', { prd: text, branch: text, into: text, commit: text }),
  event('notice', { message: text, problems: problemsSchema }),
  // The user's edits in the editor, which earlier versions recorded.
  event('fileSaved', { path: text, copy: text, before: z.optional(text), from: z.optional(text) }),
  event('fileDeleted', { path: text, before: z.optional(text) }),
  event('requested', { action: z.enum(['pause', 'resume', 'stop']) }),
  event('paused', {}),
  event('held', { message: text }),
  event('questionAsked', { id: text, pid: z.number(), holdsRun: z.boolean(), question: questionSchema }),
  // Without a choice, the user has dismissed the question.
  event('questionAnswered', { id: text, choice: z.optional(text) }),
  event('questionClosed', { id: text }),
  event('waiting', { until: text, reason: text }),
  event('resumed', {}),
  event('runEnded', { outcome: outcomeSchema, message: text, problems: problemsSchema }),
]);

type WithoutTime<Entry> = Entry extends unknown ? Omit<Entry, 'time'> : never;

export type JournalEntry = z.output<typeof entrySchema>;
export type RunEvent = WithoutTime<JournalEntry>;
export type EventOf<Type extends RunEvent['type']> = Extract<JournalEntry, { type: Type }>;
export type LandingEvent = z.output<typeof landingEventSchema>;

const TYPES = new Set<unknown>(entrySchema.def.options.map(({ shape }) => shape.type.def.values[0]));

/** Passes over a line of a type that only a later version knows, and one that is damaged or cut short. */
export function parseEntries(lines: string, onDamage?: () => void): JournalEntry[] {
  return lines.split('\n').flatMap((line) => {
    const json = line && (tryParseJson(line) as { type?: unknown } | null | undefined);
    const entry = json && entrySchema.safeParse(json).data;
    if (!entry && line && (!json || TYPES.has(json.type))) onDamage?.();
    return entry || [];
  });
}
