import { hasProblem } from '../../base/errors';
import { count, oneLine, shorten } from '../../base/text';
import type { EventOf } from './events';
import { type Build, isBuilt, resultsOf, type StoryRecord } from './storyRecord';
import { type Evidence, type Failure, type Gap, type ProofLevel, proofSchema } from './values';

export function proofLevel(
  { provenBy = [], gaps, review, checks }: Evidence,
  isApprovedByUser: boolean,
): ProofLevel {
  if (provenBy.length > 0 && !gaps?.length) return 'proven';
  if (isApprovedByUser || review?.approved) return 'reviewed';
  return checks.some(({ outcome }) => outcome === 'passed') ? 'checked' : 'unchecked';
}

/** For an older journal it is worked out from what that holds. */
export function proofOfBuild({ done, attempt, isApproved }: Build): ProofLevel {
  if (done.proof) return done.proof;
  return isApproved || attempt?.end?.review?.approved ? 'reviewed' : done.unchecked ? 'unchecked' : 'checked';
}

/**
 * The story's own level, unless a refinement that may have changed its tests has a weaker one. A refinement's
 * proof is about the refinement alone. Undefined unless Ralph has built the story.
 */
export function proofOf(record: StoryRecord | undefined): ProofLevel | undefined {
  const [story, ...refinements] = (isBuilt(record) && record?.builds) || [];
  if (!story || story.attempt?.isRefinement) return undefined;
  const levels = [story, ...refinements.filter(mayHaveChangedTests)].map(proofOfBuild);
  return proofSchema.options.findLast((level) => levels.includes(level));
}

/** The results whose tests still stand as Ralph saw them, newest first. */
export function testedResultsOf(record: StoryRecord | undefined): EventOf<'attemptEnded'>[] {
  const outdated =
    (isBuilt(record) &&
      record?.builds.slice(0, Math.max(0, record.builds.findLastIndex(mayHaveChangedTests)))) ||
    [];
  return resultsOf(record).filter(
    (result) => !outdated.some(({ attempt }) => attempt?.end?.log === result.log),
  );
}

/** A person's approval overrides the gates that would have found that out. */
function mayHaveChangedTests({ attempt, isApproved }: Build): boolean {
  return isApproved || attempt?.end?.testChanges !== undefined;
}

/** With the place or the criterion that it is about. */
export function gapText({ text, criterion, file, line }: Gap): string {
  if (criterion !== undefined) return `"${shorten(oneLine(criterion), 200)}": ${text}`;
  return file === undefined ? text : `${file}${line ? `:${line}` : ''}: ${text}`;
}

export function isUnseen({ gaps }: Evidence): boolean {
  return gaps?.some(({ kind }) => kind === 'unseen') ?? false;
}

/** Nothing was wrong with the work, but the agent has more to do. */
export function isOnlySentBack(failure: Failure): boolean {
  return hasProblem(failure, 'sent-back') || hasProblem(failure, 'story-changed');
}

export function provenText(stories: number): string {
  return `${stories > 0 ? count(stories, 'story is', 'stories are') : 'No story is'} proven.`;
}
