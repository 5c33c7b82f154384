import type { Story } from '../../prd/model';
import type { LandingEvent } from '../protocol/events';
import type { Failure, ProofLevel } from '../protocol/values';
import type { Candidate } from './candidate';
import type { Subject } from './commitMessage';
import type { Records } from './writeRecords';

export interface CommitRequest {
  candidate: Candidate;
  story: Story;
  subject?: Subject;
  proof?: ProofLevel;
  agent?: string;
  /** For the journal, once the commit exists. */
  event: LandingEvent;
  /** The tick, the progress entry and the like, from the files as they are when it is called. */
  records: () => Records;
  /** Changes that the user wants to stay uncommitted. */
  except?: ReadonlySet<string>;
  /** False once a hook's changes have been checked: any further ones are undone. */
  hookMayRewrite: boolean;
}

export type CommitResult =
  | { is: 'committed'; commit: string }
  | { is: 'failed'; failure: Failure }
  /** What would be committed is no longer what was checked. Nothing has been committed. */
  | { is: 'stale'; cause: 'parent' | 'user' | 'hook' };
