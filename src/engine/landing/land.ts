/** Puts a candidate on its target together with Ralph's records, all or nothing. */
import type { LandingEvent } from '../protocol/events';
import { savedWorkName } from '../store/savedWork';
import type { AgentLog } from '../store/transcript';
import type { Candidate } from './candidate';
import { type CommitResult, makeCommit } from './commit';
import type { OpenStory } from './openStory';
import type { OwnFile } from './prdFiles';
import { UncommittedFiles } from './uncommittedFiles';

export interface LandingRequest {
  candidate: Candidate;
  messages: readonly string[];
  /** The tick, the progress entry and the like, from the two files as they are when it is called. */
  records: (prd: Buffer, progress: Buffer | undefined) => OwnFile[] | Promise<OwnFile[]>;
  /** For the journal, once it has landed. */
  event: LandingEvent;
  mayRewrite: boolean;
}

export type Landing =
  | { is: 'landed'; event: LandingEvent }
  /** The tip is no longer the candidate's parent. */
  | { is: 'stale' }
  | Exclude<CommitResult, { is: 'made' }>;

export async function land(open: OpenStory, request: LandingRequest, log: AgentLog): Promise<Landing> {
  const { session, slot, prdFiles, target } = open;
  const { candidate, event } = request;
  const commits = !(target instanceof UncommittedFiles);
  await slot.check.leave();
  const wasCheckedOut = await target.isCheckedOut();
  const records = await request.records(
    await prdFiles.prdBytes(target),
    await prdFiles.progressBytes(target),
  );
  const files = records.filter(({ path }) => commits && prdFiles.isCommitted(path));
  const made: CommitResult = commits
    ? await makeCommit(
        session,
        slot,
        { ...request, files, name: event.story, branch: target.branch, paths: prdFiles.paths },
        log,
      )
    : { is: 'made', commit: candidate.commit, message: '', files };
  if (made.is !== 'made') return made;
  await slot.check.leave();
  // The user has switched branches, so the PRD that was read may have been the other one's.
  if (wasCheckedOut !== (await target.isCheckedOut())) return { is: 'stale' };

  const work = { from: candidate.parent, to: made.commit };
  const landed = { ...event, work, commit: commits ? made.commit : undefined };
  const ref = `refs/ralph/${savedWorkName('done', session.id, event.story)}-${made.commit.slice(0, 7)}`;
  const atHome = records.filter((file) => !files.includes(file));
  open.noteLanding({
    event: landed,
    ref,
    atHome: atHome.map(({ path, bytes }) => ({ path, bytes: bytes.toString('base64') })),
  });
  // Only in the branch's own checkout were the records made from the user's files.
  const inCommit = wasCheckedOut ? made.files : await prdFiles.changedIn(work);
  if (
    !(await target.land({
      ...work,
      ref,
      message: `commit: ${made.message.split('\n')[0] ?? ''}`,
      files: inCommit,
    }))
  )
    return { is: 'stale' };
  await prdFiles.bringHome([...atHome, ...((await target.isCheckedOut()) ? inCommit : [])]);
  return { is: 'landed', event: landed };
}
