/** What has to hold before a story is done. Each gate gives evidence, or a reason to retry or to ask the user. */
import type { Verdict } from '../../agents/verdict';
import type { Story } from '../../prd/model';
import type { TestResult } from '../../testRunners/results';
import type { Candidate } from '../landing/candidate';
import type { Evidence, Failure, Review } from '../protocol/values';
import type { ManagedPaths } from '../session/managedPaths';
import type { RepoSession } from '../session/session';
import type { Transcript } from '../store/transcript';
import type { Work, Worktree } from '../worktrees/worktree';
import type { CheckPlace } from './checkPlace';
import type { CheckList } from './checks';
import type { Suite } from './runCheck';
import type { StoryFiles } from './storyFiles';

/** What the gates judge. */
export interface Submission {
  session: RepoSession;
  place: CheckPlace;
  paths: ManagedPaths;
  story: Story;
  candidate: Candidate;
  files: StoryFiles;
  /** Absent where no agent has just built this very candidate. */
  builder?: Builder;
  verdict: Verdict;
  checks: CheckList;
  log: Transcript;
  /** What the gates before have found. */
  evidence: Evidence;
  /** Absent until the checks have passed. */
  tests?: StoryTests;
}

/** What the agent has left besides the candidate. */
export interface Builder extends Pick<Work, 'leftOut' | 'nested'> {
  worktree: Worktree;
  /** When it began, in epoch milliseconds. */
  started: number;
  /** The checks that its files call for. */
  checks: readonly string[];
  /** Files that the user's hooks have written, which are no sign of work. */
  byHooks: ReadonlySet<string>;
  /** It has reset or left the commit that it was given, so its files may undo other people's work. */
  isRewound: boolean;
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
      /** The work is no use, so the next attempt begins without it. */
      startsOver?: boolean;
      /** It may be a false alarm, so once the attempts are spent the user decides. */
      isReviewable?: boolean;
    }
  | { is: 'needs-review'; reason: string; problems?: Failure['problems'] };

export interface Finding {
  evidence?: Partial<Evidence>;
  objection?: Objection;
  /** The checks have rewritten tracked files. This tree has their versions. */
  rewritten?: string;
  tests?: StoryTests;
}

export type Gate = (submission: Submission) => Finding | Promise<Finding>;

export type Judgement = Pick<Submission, 'evidence' | 'tests'> & Pick<Finding, 'objection' | 'rewritten'>;

/** Asks the gates in turn, until one objects or, if `mayRewrite` allows that, has changed the files. */
export async function passGates(
  gates: readonly Gate[],
  submission: Submission,
  mayRewrite: boolean,
): Promise<Judgement> {
  let { evidence, tests } = submission;
  for (const gate of gates) {
    const finding = await gate({ ...submission, evidence, tests });
    const { objection, rewritten } = finding;
    evidence = { ...evidence, ...finding.evidence };
    tests = finding.tests ?? tests;
    if (objection) return { evidence, tests, objection };
    if (rewritten && mayRewrite) return { evidence, tests, rewritten };
  }
  return { evidence, tests };
}

export function failed(reason: string, detail?: string): Objection {
  return { is: 'failed', failure: { reason, detail } };
}

export function needsReview(reason: string): Objection {
  return { is: 'needs-review', reason };
}
