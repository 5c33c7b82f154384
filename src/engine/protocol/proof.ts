import { type Build, isBuilt, type StoryRecord } from './storyRecord';
import { type Evidence, type ProofLevel, proofSchema } from './values';

export function proofLevel(
  { provenBy = [], review, checks }: Evidence,
  isApprovedByUser: boolean,
): ProofLevel {
  if (provenBy.length > 0) return 'proven';
  if (isApprovedByUser || review?.approved) return 'reviewed';
  return checks.some(({ outcome }) => outcome === 'passed') ? 'checked' : 'unchecked';
}

/** For an older journal it is worked out from what that holds. */
export function proofOfBuild({ done, attempt, isApproved }: Build): ProofLevel {
  if (done.proof) return done.proof;
  return isApproved || attempt?.end?.review?.approved ? 'reviewed' : done.unchecked ? 'unchecked' : 'checked';
}

/** The strongest level of the story and its refinements. Undefined unless Ralph has finished the story. */
export function proofOf(record: StoryRecord | undefined): ProofLevel | undefined {
  const levels = (isBuilt(record) && record?.builds.map(proofOfBuild)) || [];
  return proofSchema.options.find((level) => levels.includes(level));
}
