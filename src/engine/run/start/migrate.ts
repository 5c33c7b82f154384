/** Recovery records 1 and 2 are from releases that worked in the user's checkout, or in worktrees that went with the run. */
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { tryParseJson } from '../../../base/json';
import { numbered } from '../../../base/text';
import { branchTip, currentBranch, moveBranch } from '../../../git/branches';
import { git, unlessRefused } from '../../../git/git';
import { commitsIn, commitTree, deleteRefs, headOf, isAncestor } from '../../../git/history';
import { nulJoined } from '../../../git/paths';
import { readStatus, uncommittedPaths } from '../../../git/status';
import { changesIn } from '../../../git/trees';
import { copyEntry, namesIn, statOf } from '../../../git/workingFiles';
import { WorkingTree } from '../../../git/workingTree';
import { findAgain } from '../../../prd/ids';
import { withoutTicks } from '../../../prd/write';
import {
  fingerprint,
  freePath,
  readBytes,
  readText,
  rewritten,
  writeIfChanged,
} from '../../../workspace/files';
import { refOf } from '../../landing/advanceBranch';
import { keepWork } from '../../landing/keep';
import { landingEventSchema, parseEntries } from '../../protocol/events';
import { isBuilt } from '../../protocol/storyRecord';
import { rangeSchema, storyRefSchema } from '../../protocol/values';
import { isManaged, managedPathsSchema, prdOf } from '../../session/managedPaths';
import type { Repository } from '../../session/session';
import { type Journal, notice } from '../../store/journal';
import { readWork } from '../../worktrees/worktree';
import { noteLeftover } from './leftover';

const text = z.string();
const texts = z.array(text);

const oldRecordSchema = z.object({
  run: text,
  ref: storyRefSchema,
  paths: managedPathsSchema,
  checkout: z.object({ root: text }),
  isWorktree: z.boolean(),
  isTemporary: z.optional(z.boolean()),
  snapshot: z.object({ head: text, branch: z.optional(text), tree: text }),
  since: text,
  /** With `isolation: branch`, the user's own branch. */
  target: z.optional(text),
  // Version 1 had flags where version 2 has a phase.
  leftAs: z.optional(text),
  inTransit: z.optional(rangeSchema),
  landing: z.optional(landingEventSchema),
  phase: z.optional(
    z.object({
      tree: z.optional(text),
      work: z.optional(rangeSchema),
      event: z.optional(landingEventSchema),
    }),
  ),
  checksums: z.optional(z.record(text, text)),
  /** Files that stood aside while the checks ran, or while tests ran on older ones. */
  hidden: z.optional(texts),
  trial: z.optional(z.object({ paths: texts, setAside: texts })),
});

type OldRecord = z.output<typeof oldRecordSchema>;

const AGENT_EMAIL = 'agent@ralph.invalid';

export function oldSlots({ dir }: Journal): string[] {
  return namesIn(dir, 'work')
    .filter((name) => existsSync(join(dir, 'work', name, 'bench.json')))
    .map((name) => join(dir, 'work', name));
}

export async function migrateOldRecords(session: Repository): Promise<void> {
  const { journal, checkout } = session;
  for (const slot of oldSlots(journal)) {
    const record = oldRecordSchema.safeParse(tryParseJson(readText(join(slot, 'bench.json')) ?? '')).data;
    if (record) await migrate(session, record, slot);
    // It may hold the only copy of an ignored file.
    const aside = freePath((number) =>
      numbered(join(journal.dir, 'copies', record?.run ?? 'damaged', basename(slot)), number),
    );
    mkdirSync(dirname(aside), { recursive: true });
    renameSync(slot, aside);
    if (!record)
      notice(
        session,
        `The record of Ralph's unfinished work was damaged, and is set aside in ${aside}. Your files are as they were.`,
      );
    if (!record && existsSync(join(journal.dir, 'worktrees', basename(slot))))
      rmSync(join(journal.dir, 'worktrees', basename(slot)));
  }
  for (const name of namesIn(journal.dir, 'worktrees')) {
    const path = readText(join(journal.dir, 'worktrees', name)) ?? '';
    if (basename(path) === name)
      for (const each of [path, `${path}-prd`, join(checkout.commonDir, 'worktrees', name)])
        rmSync(each, { recursive: true, force: true });
    rmSync(join(journal.dir, 'worktrees', name));
  }
}

async function migrate(session: Repository, record: OldRecord, slot: string): Promise<void> {
  const { project, journal } = session;
  const { ref, snapshot, isWorktree, phase } = record;
  const root = isWorktree ? record.checkout.root : project.root;
  putFilesBack(root, record, slot);
  if (!isWorktree) await leaveStoryBranch(root, record);
  if (await finishOldLanding(session, record)) return;
  if (!isWorktree) {
    await foldAgentsCommits(root, snapshot.head);
    restorePrd(session, record, slot);
  }
  // An approval's work is kept already, and that of the checks or a reviewer is no story's.
  if (record.isTemporary === true || slot.includes('-temporary') || !existsSync(root)) return;
  if (isWorktree) return keepWorktree(session, record);

  const leftAs = record.leftAs ?? phase?.tree;
  const work =
    leftAs === undefined
      ? undefined
      : await unlessRefused(changesIn(root, { from: snapshot.tree, to: leftAs }));
  const edits = parseEntries(readText(journal.path) ?? '').flatMap((event) =>
    (event.type === 'fileSaved' || event.type === 'fileDeleted') && event.time >= record.since
      ? event.path
      : [],
  );
  // Where git no longer has the tree of a stopped story, all that was not the user's is taken to be its work.
  const paths =
    work?.map(({ path }) => path) ??
    (leftAs === undefined
      ? undefined
      : uncommittedPaths(await readStatus(root)).filter((path) => !edits.includes(path)));
  noteLeftover(journal, { ref, head: snapshot.head, base: snapshot.tree, paths, usersPaths: edits });
}

function putFilesBack(root: string, { hidden = [], trial }: OldRecord, slot: string): void {
  const aside = [
    ...hidden.map((path) => [path, join(slot, 'hidden', path)]),
    ...(trial?.setAside.map((path, number) => [path, join(slot, 'trial', String(number))]) ?? []),
  ];
  const replaced = [
    ...aside.flatMap(([path = '', copy = '']) => (statOf('', copy) ? path : [])),
    ...(trial?.paths.filter((path) => !trial.setAside.includes(path)) ?? []),
  ];
  for (const path of replaced.filter((each) => statOf(root, each)?.isFile())) {
    copyEntry([root, path], [join(slot, 'replaced'), `${path}.saved`]);
    rmSync(join(root, path));
  }
  for (const [path = '', copy = ''] of aside) if (statOf('', copy)) copyEntry(['', copy], [root, path]);
}

async function leaveStoryBranch(root: string, { target, snapshot }: OldRecord): Promise<void> {
  const tip = target && (await branchTip(root, target));
  if (
    !tip ||
    snapshot.branch !== (await currentBranch(root)) ||
    snapshot.branch === target ||
    !(await isAncestor(root, tip, 'HEAD'))
  )
    return;
  await moveBranch(root, target, tip, await headOf(root));
  await git(root, ['symbolic-ref', 'HEAD', refOf(target)]);
  await deleteRefs(root, [refOf(snapshot.branch)]);
}

/** Adds the journal entry that the crash prevented, if the story's commit has reached its branch. */
async function finishOldLanding(
  { project: { root }, journal }: Repository,
  { run, ref, snapshot, phase, landing }: OldRecord,
): Promise<boolean> {
  const event = phase?.event ?? landing;
  const commits =
    event &&
    (await unlessRefused(
      commitsIn(root, { from: snapshot.head, to: refOf(journal.state.prds.get(ref.prd)?.branch) }),
    ));
  const commit = commits?.find(
    ({ message }) =>
      message.toLowerCase().includes(`ralph-run: ${run}`) &&
      message.toLowerCase().includes(`: ${ref.story.toLowerCase()}\n`),
  )?.id;
  if (!event || !commit) return false;
  const paths = (await changesIn(root, { from: `${commit}^`, to: commit })).map(({ path }) => path);
  if (commit === (await headOf(root)))
    await git(root, ['--literal-pathspecs', 'reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul'], {
      input: nulJoined(paths),
    });
  if (journal.state.recordOf(ref)?.lastEvent !== event.type)
    journal.append({
      ...event,
      commit,
      work: { from: await git(root, ['rev-parse', `${commit}^`]), to: commit },
    });
  return true;
}

/** Their changes stay in the files. */
async function foldAgentsCommits(root: string, since: string): Promise<void> {
  const commits = (await unlessRefused(commitsIn(root, { from: since, to: 'HEAD' }))) ?? [];
  if (commits[0]?.committerEmail === AGENT_EMAIL)
    await git(root, [
      'reset',
      '-q',
      commits.find(({ committerEmail }) => committerEmail !== AGENT_EMAIL)?.id ?? since,
    ]);
}

/** Brings back a PRD that the agent has deleted, and takes out any tick that Ralph had not verified. */
function restorePrd(
  { project, journal }: Repository,
  { paths, checksums, leftAs, phase }: OldRecord,
  slot: string,
): void {
  const path = resolve(project.root, paths.prd);
  const copy = readBytes(join(slot, 'own', checksums?.[paths.prd] ?? fingerprint(paths.prd) ?? ''));
  if (!copy || leftAs !== undefined || phase?.tree !== undefined) return;
  const bytes = readBytes(path) ?? copy;
  const [before, now] = [prdOf(paths, copy), prdOf(paths, bytes)];
  const unverified = now.stories.filter(
    (story) =>
      story.done &&
      findAgain(story, before)?.done === false &&
      !isBuilt(journal.state.recordOf(journal.state.refOf(paths.prd, now, story))),
  );
  writeIfChanged(
    path,
    rewritten(path, bytes, () => withoutTicks(now, unverified)),
  );
}

async function keepWorktree(
  session: Repository,
  { run, ref, paths, snapshot, checkout, phase, inTransit }: OldRecord,
): Promise<void> {
  const {
    project: { root },
    journal,
  } = session;
  if (journal.state.recordOf(ref)?.state !== 'running') return;
  const files = new WorkingTree(session.checkout, checkout.root, join(journal.dir, 'work', 'leftover-index'));
  rmSync(files.index, { force: true });
  await files.resetIndex(snapshot.head);
  const { tree, nested } = await readWork(files, [], ({ path }) => isManaged(paths, path));
  const work = phase?.work ??
    inTransit ?? {
      from: snapshot.head,
      to: await commitTree(root, tree, [snapshot.head], 'Work that Ralph has kept'),
    };
  journal.append({
    type: 'storyInterrupted',
    ...ref,
    kept: await keepWork(session, { run, story: ref.story, root: checkout.root }, work, nested),
  });
}
