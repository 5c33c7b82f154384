/** What has to hold before a story is done. Each gate gives evidence, or a reason to retry or to ask the user. */
import type { Verdict } from '../../agents/verdict';
import type { Story } from '../../prd/model';
import type { TestResult } from '../../testRunners/results';
import type { Candidate } from '../checkout/candidate';
import type { RepoSession } from '../checkout/session';
import type { StoryCheckout } from '../checkout/storyCheckout';
import type { Evidence, Failure, Review } from '../protocol/values';
import type { Transcript } from '../store/transcript';
import type { CheckList } from './checks';
import type { Suite } from './runCheck';

/** What the gates judge. */
export interface Submission {
  session: RepoSession;
  checkout: StoryCheckout;
  story: Story;
  candidate: Candidate;
  verdict: Verdict;
  checks: CheckList;
  log: Transcript;
  /** What the gates before have found. */
  evidence: Evidence;
  /** Absent until the checks have passed. */
  tests?: StoryTests;
}

/** Each test's result before the story, and now. */
export interface StoryTests {
  before: Suite;
  now: Suite;
  /** The checks whose tests come and go with a cache, or with what has changed. */
  selective: ReadonlySet<string>;
  /** Old tests that fail on the new code as they were written. */
  outdated?: readonly TestResult[];
}

/** A fresh, read-only agent. Each question gives nothing if no verdict could be read. */
export interface Reviewer {
  /** Which stories it has to approve. */
  judges: 'all' | 'unproven' | 'none';
  ofStory: (submission: Submission) => Promise<Review | undefined>;
  /** The narrow question: does the story call for these changes to its tests? */
  ofTestChanges: (submission: Submission, findings: readonly string[]) => Promise<Review | undefined>;
}

export type Objection =
  | {
      is: 'failed';
      failure: Failure;
      /** No further attempt can help. */
      isFinal?: boolean;
      /** It may be a false alarm, so once the attempts are spent the user decides. */
      isReviewable?: boolean;
    }
  | { is: 'needs-review'; reason: string; problems?: Failure['problems'] };

export interface Finding {
  evidence?: Partial<Evidence>;
  objection?: Objection;
  /** The candidate from here on, where the gate has changed it. */
  candidate?: Candidate;
  tests?: StoryTests;
}

export type Gate = (submission: Submission) => Finding | Promise<Finding>;

export interface Judgement extends Pick<Submission, 'candidate' | 'evidence' | 'tests'> {
  objection?: Objection;
}

/** Asks the gates in turn, until one objects. */
export async function passGates(gates: readonly Gate[], submission: Submission): Promise<Judgement> {
  let { candidate, evidence, tests } = submission;
  for (const gate of gates) {
    const finding = await gate({ ...submission, candidate, evidence, tests });
    candidate = finding.candidate ?? candidate;
    evidence = { ...evidence, ...finding.evidence };
    tests = finding.tests ?? tests;
    if (finding.objection) return { candidate, evidence, tests, objection: finding.objection };
  }
  return { candidate, evidence, tests };
}

export function failed(reason: string, detail?: string): Objection {
  return { is: 'failed', failure: { reason, detail } };
}

export function needsReview(reason: string): Objection {
  return { is: 'needs-review', reason };
}
