import { lastBuildResult, type StoryRecord } from './storyRecord';
import type { Evidence, ProofLevel } from './values';

export function proofLevel(
  { provenBy = [], review, checks }: Evidence,
  isApprovedByUser: boolean,
): ProofLevel {
  if (provenBy.length > 0) return 'proven';
  if (isApprovedByUser || review?.approved) return 'reviewed';
  return checks.some(({ outcome }) => outcome === 'passed') ? 'checked' : 'unchecked';
}

/** Undefined unless Ralph has finished the story. For an older journal it is worked out from what that holds. */
export function proofOf(record: StoryRecord | undefined): ProofLevel | undefined {
  if (record?.state !== 'done' || !record.done) return undefined;
  const { proof, unchecked } = record.done;
  const isApproved = record.attempts.at(-1)?.kind === 'approval' || lastBuildResult(record)?.review?.approved;
  return proof ?? (isApproved ? 'reviewed' : unchecked ? 'unchecked' : 'checked');
}
