import type { Overrides } from '../../workspace/runOptions';
import type { EventOf, JournalEntry } from './events';
import type { PullRequestState, Review, RunOutcome, StoryRef } from './values';

export interface PrdRecord {
  prd: string;
  feature?: string;
  run?: string;
  branch?: string;
  /** Where the work on this PRD began. */
  base?: string;
  /** Its commits wait on `branch`, which is not the user's. */
  awaitsMerge?: boolean;
  /** They have, at some time. Only git can say whether they still do. */
  isOnSideBranch?: boolean;
  /** The branch that those commits could not reach. */
  waitsFor?: EventOf<'branchChanged'>['waitsFor'];
  outcome?: RunOutcome;
  step?: string;
  done: number;
  total: number;
  finalReview?: Review;
  finalChecks?: EventOf<'finalChecks'>;
  /** The latest merge of its branch. */
  merge?: EventOf<'merged'>;
  /** Of the last run that worked on it. */
  settings?: Overrides;
  /** The start of the last run in which an agent worked on it. */
  lastBuild?: EventOf<'runStarted'>;
  /** Its path before it was renamed. */
  formerPath?: string;
  pullRequest?: PullRequestState;
  /** Those that belong to no single story. */
  refinements?: StoryRef[];
  /** By the ID of a comment, why nothing was changed for it. */
  declined?: Record<string, string>;
  /** The PRDs that were last built beside it. */
  batch?: string[];
}

export function applyToPrd(record: PrdRecord, event: JournalEntry, run: string | undefined): void {
  const { branch } = record;
  switch (event.type) {
    case 'workstreamStarted': {
      const isCarriedOn =
        record.branch === event.branch &&
        !(record.outcome === 'complete' && record.finalReview?.approved !== false);
      record.base = (isCarriedOn && record.base) || event.base;
      if (record.feature !== event.feature) record.merge = undefined;
      record.feature = event.feature;
      record.run = run;
      record.branch = event.branch;
      record.outcome = undefined;
      record.awaitsMerge = event.isDetached;
      break;
    }
    case 'progress':
      record.done = event.done;
      record.total = event.total;
      break;
    case 'stepStarted':
    case 'stepEnded':
      record.step = event.type === 'stepStarted' ? event.step : undefined;
      break;
    case 'attemptStarted':
    case 'storyReverted':
      record.finalReview = undefined;
      record.finalChecks = undefined;
      break;
    case 'finalChecks':
      record.finalChecks = event;
      break;
    case 'finalReview':
      record.finalReview = event.review;
      break;
    case 'workstreamEnded':
      record.outcome = event.outcome;
      record.branch = event.branch;
      record.awaitsMerge = event.unmerged;
      record.step = undefined;
      break;
    case 'branchChanged':
      record.branch = event.branch;
      record.awaitsMerge = event.unmerged;
      record.waitsFor = event.waitsFor;
      break;
    case 'prdMoved':
      if (!event.from.startsWith(`${event.prd}@`)) record.formerPath = event.from.replace(/@\w*$/, '');
      break;
    case 'pullRequestChanged':
      record.pullRequest = event.pullRequest;
      break;
    case 'feedbackDeclined':
      record.declined = { ...record.declined, [event.id]: event.reason };
      break;
    case 'refinementRequested':
      if (event.isOfPrd && !record.refinements?.some(({ key }) => key === event.key))
        (record.refinements ??= []).push({ prd: event.prd, story: event.story, key: event.key });
      break;
    case 'merged':
      record.awaitsMerge = false;
      record.waitsFor = undefined;
      record.merge = event;
  }
  record.isOnSideBranch = record.awaitsMerge === true || (record.isOnSideBranch && record.branch === branch);
}
