/**
 * What a run records, one JSON object a line. `ralph run --json` prints these and journals on disk hold
 * them, so types and fields may be added but never changed. Paths start at the top of the checkout;
 * `log` and `copy` start at the journal's folder.
 */
import type { Usage } from '../../agents/adapter';
import type { Range } from '../../git/history';
import type { Config } from '../../workspace/configSchema';

export const JOURNAL_VERSION = 1;

export interface StoryRef {
  prd: string;
  story: string;
  /** Tells this story from a later one that reuses its ID. */
  key: string;
}

export interface CheckResult {
  command: string;
  outcome: 'passed' | 'failed' | 'ignored';
  seconds: number;
}

export interface Review {
  approved: boolean;
  criteria: { criterion: string; met: boolean; evidence: string }[];
  feedback: string;
}

export interface Failure {
  reason: string;
  /** What the next attempt needs to see, such as a check's output. */
  detail?: string;
  /** The work was sound, but other work landed first. Building it again costs no attempt. */
  isConflict?: boolean;
}

/** Work that is on no branch. */
export interface Kept extends Range {
  ref: string;
}

export type RunOutcome = 'complete' | 'failed' | 'not-started' | 'unfinished' | 'stopped';

/** The choices of a run that a later `approve` or `merge` has to repeat. */
export type LastingSettings = Partial<
  Pick<Config, 'checks' | 'commit' | 'baseline' | 'isolation' | 'parallel' | 'review'>
>;

export type RunEvent =
  | {
      type: 'runStarted';
      version: number;
      run: string;
      prds: string[];
      agent?: string;
      settings: LastingSettings;
    }
  | {
      type: 'workstreamStarted';
      prd: string;
      branch?: string;
      base: string;
      isDetached: boolean;
      checks: string[];
    }
  | { type: 'progress'; prd: string; done: number; total: number }
  | { type: 'stepStarted'; prd: string; step: string; log: string }
  | { type: 'stepEnded'; prd: string; log: string }
  | ({ type: 'attemptStarted'; title: string; attempt: number; log: string } & StoryRef)
  | ({
      type: 'attemptEnded';
      log: string;
      failure?: Failure;
      checks: CheckResult[];
      review?: Review;
    } & StoryRef)
  | { type: 'usage'; prd: string; key?: string; usage: Usage }
  | ({
      type: 'storyDone';
      commit?: string;
      work?: Range;
      files: string[];
      unchecked: boolean;
      /** The tick went to the person's file, and the commit to a branch that waits for a merge. */
      isTickedAtHome?: boolean;
      summary: string;
      patterns: string[];
    } & StoryRef)
  | ({ type: 'storyFailed'; reason: string; kept?: Kept } & StoryRef)
  | ({
      type: 'storyNeedsReview';
      reason: string;
      kept?: Kept;
      commit?: string;
      work?: Range;
      awaits: 'start' | 'work' | 'commit';
      files?: string[];
      summary?: string;
      patterns?: string[];
    } & StoryRef)
  | ({ type: 'storyInterrupted'; kept?: Kept; isSetAside?: boolean } & StoryRef)
  | ({ type: 'storyApproved' } & StoryRef)
  | ({ type: 'storyReset'; note?: string } & StoryRef)
  | ({ type: 'storySkipped' } & StoryRef)
  | ({ type: 'storyReverted'; commit?: string } & StoryRef)
  | { type: 'finalReview'; prd: string; review: Review }
  | { type: 'workstreamEnded'; prd: string; outcome: RunOutcome; branch?: string; unmerged: boolean }
  | { type: 'branchChanged'; prd: string; branch: string; unmerged: boolean }
  | { type: 'merged'; prd: string; branch: string; into: string; commit: string }
  | { type: 'notice'; message: string }
  | { type: 'fileSaved'; path: string; copy: string; before?: string }
  | { type: 'requested'; action: 'pause' | 'resume' | 'stop' }
  | { type: 'paused' }
  | { type: 'held'; message: string }
  | { type: 'waiting'; until: string; reason: string }
  | { type: 'resumed' }
  | { type: 'runEnded'; outcome: RunOutcome; message: string };

export type JournalEntry = RunEvent & { time: string };
export type EventOf<Type extends RunEvent['type']> = Extract<JournalEntry, { type: Type }>;

export type LandingEvent = Extract<RunEvent, { type: 'storyDone' | 'storyNeedsReview' }>;
