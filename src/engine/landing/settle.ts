/** Settles a story that was cut short, by a stop or a crash: it has either landed, or its work is kept. */
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { numbered } from '../../base/text';
import { unlessRefused } from '../../git/git';
import { deleteRefs, refsUnder, resolveCommit } from '../../git/history';
import type { Change } from '../../git/status';
import { freePath } from '../../workspace/files';
import { isManaged } from '../session/managedPaths';
import type { Repository } from '../session/session';
import { type Journal, notice } from '../store/journal';
import { workRefsOf } from '../store/savedWork';
import { isLent, type LentCheckout } from '../worktrees/lentCheckout';
import { stateFolderOf, worktreesFolder } from '../worktrees/location';
import { ownWorkingTree } from '../worktrees/ownWorktree';
import { readWorktreeState, writeWorktreeState } from '../worktrees/state';
import { readWork, type Work } from '../worktrees/worktree';
import { makeCandidate } from './candidate';
import { keepWork } from './keep';
import { PrdFiles } from './prdFiles';
import { openSlots, readRecoveryRecord, recordPath, type RecoveryRecord } from './recoveryRecord';

export async function settleSlot(session: Repository, slot: string, lent?: LentCheckout): Promise<void> {
  const { journal, project } = session;
  const record = readRecoveryRecord(journal, slot);
  if (!record) setDamagedAside(session, slot);
  else if (record.landing && (await resolveCommit(project.root, record.landing.ref)))
    await finishLanding(session, record, record.landing);
  else if (journal.state.recordOf(record.ref)?.state === 'running')
    await keepUnfinished(session, slot, record, lent);
  rmSync(recordPath(journal, slot), { force: true });
  const state = record?.agent && readWorktreeState(record.agent.root);
  if (record?.agent && state) writeWorktreeState(record.agent.root, { ...state, holdsWork: false });
}

/** Nothing says any more what in the agent's folder is its work, so all of it stays. */
function setDamagedAside(session: Repository, slot: string): void {
  const root = join(worktreesFolder(session.checkout), `agent${slot}`);
  if (!existsSync(recordPath(session.journal, slot)) || !existsSync(root)) return;
  const aside = freePath((number) => numbered(`${root}-unfinished`, number));
  renameSync(root, aside);
  rmSync(stateFolderOf(root), { recursive: true, force: true });
  notice(session, `The record of Ralph's unfinished work was damaged. The agent's files are in ${aside}.`);
}

async function finishLanding(
  session: Repository,
  { paths }: RecoveryRecord,
  { event, atHome }: NonNullable<RecoveryRecord['landing']>,
): Promise<void> {
  const { journal, project } = session;
  if (journal.state.recordOf(event)?.lastEvent === event.type) return;
  const prdFiles = await PrdFiles.open(session, paths);
  const isHere = event.commit !== undefined && event.commit === (await resolveCommit(project.root, 'HEAD'));
  await prdFiles.bringHome([
    ...atHome.map(({ path, bytes }) => ({ path, bytes: Buffer.from(bytes, 'base64') })),
    ...(isHere && event.work ? await prdFiles.changedIn(event.work) : []),
  ]);
  journal.append(event);
}

async function keepUnfinished(
  session: Repository,
  slot: string,
  record: RecoveryRecord,
  lent?: LentCheckout,
): Promise<void> {
  const { ref, run, agent, paths, candidate, leftOut } = record;
  const root = agent?.root ?? leftOut?.root ?? '';
  const isExcepted = ({ path }: Change): boolean =>
    isManaged(paths, path) || !!agent?.excepted.includes(path);
  const found =
    agent &&
    (root === session.project.root
      ? await lent?.readWork(agent.parent, isExcepted)
      : await readWorktree(session, agent, isExcepted));
  const read = found && (await makeCandidate(session, { name: slot }, agent, found.tree));
  const work = read
    ? read.changes.length > 0
      ? { from: read.parent, to: read.commit }
      : undefined
    : candidate;
  const isApproval = session.journal.state.recordOf(ref)?.attempts.at(-1)?.kind === 'approval';
  // Approved work is kept already.
  const kept = isApproval
    ? undefined
    : await keepWork(
        session,
        { run, story: ref.story, root },
        work,
        found ? [...found.leftOut, ...found.nested] : (leftOut?.paths ?? []),
      );
  session.journal.append({ type: 'storyInterrupted', ...ref, kept });
  if (kept && !lent)
    notice(
      session,
      `The unfinished work on ${ref.story} is kept at ${kept.ref}, and its next attempt starts from there.`,
    );
}

async function readWorktree(
  { checkout }: Repository,
  { root, parent }: NonNullable<RecoveryRecord['agent']>,
  isExcepted: (change: Change) => boolean,
): Promise<Work | undefined> {
  if (!existsSync(root)) return undefined;
  const files = ownWorkingTree(checkout, root);
  rmSync(`${files.index}.lock`, { force: true });
  if ((await unlessRefused(files.resetIndex(parent).then(() => true))) === undefined) {
    rmSync(files.index, { force: true });
    await files.resetIndex(parent);
  }
  return readWork(files, readWorktreeState(root)?.localPaths ?? [], isExcepted);
}

/** Once no story is open, nothing needs them. */
export async function deleteWorkRefs(journal: Journal): Promise<void> {
  const { root } = journal.checkout;
  if (openSlots(journal).length === 0 && !isLent(journal))
    await deleteRefs(root, await refsUnder(root, workRefsOf(journal)));
}
