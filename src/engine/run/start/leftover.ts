/** A story's work that lies in the user's files: because they have restored it, or because an earlier release built it there. */
import { join } from 'node:path';
import * as z from 'zod/mini';
import { tryParseJson } from '../../../base/json';
import { listed } from '../../../base/text';
import { git, unlessRefused } from '../../../git/git';
import { commitTree, headOf, keepUnder } from '../../../git/history';
import { nulJoined } from '../../../git/paths';
import { changesIn, editTree } from '../../../git/trees';
import { workingTreeOf } from '../../../git/workingTree';
import { readText, relativePath, writeState } from '../../../workspace/files';
import type { PrdFile } from '../../../workspace/prdFile';
import type { Question } from '../../protocol/questions';
import { type StoryRef, storyRefSchema } from '../../protocol/values';
import { isManaged, type ManagedPaths, managedPathsOf } from '../../session/managedPaths';
import { type Journal, notice, type ProjectContext } from '../../store/journal';
import { savedWorkName } from '../../store/savedWork';
import { readWork } from '../../worktrees/worktree';
import { type Asker, requireChoice } from '../ask';

const text = z.string();

const leftoverSchema = z.object({
  ref: storyRefSchema,
  /** The checkout's commit, and its files, before the work was there. */
  head: text,
  base: text,
  /** The work's files. After a crash nothing says which they are, so the user is asked. */
  paths: z.optional(z.array(text)),
  /** Files that are known to be the user's. */
  usersPaths: z.optional(z.array(text)),
});

export type Leftover = z.output<typeof leftoverSchema>;

function notePath({ dir }: Journal): string {
  return join(dir, 'work', 'leftovers.json');
}

export function readLeftovers(journal: Journal): Leftover[] {
  return z.array(leftoverSchema).safeParse(tryParseJson(readText(notePath(journal)) ?? '')).data ?? [];
}

export function noteLeftover(journal: Journal, leftover: Leftover): void {
  const others = readLeftovers(journal).filter(
    ({ ref }) => ref.prd !== leftover.ref.prd || ref.key !== leftover.ref.key,
  );
  writeState(notePath(journal), JSON.stringify([...others, leftover]));
}

/** After a crash in a lent checkout, the user may have worked there too. So the files stay, and the next run asks. */
export async function leaveInFiles(
  { project: { root }, journal }: ProjectContext,
  ref: StoryRef,
): Promise<void> {
  const { kept, resumesKept } = journal.state.recordOf(ref) ?? {};
  const head = await headOf(root);
  if (!kept || !resumesKept || kept.from !== head) return;
  noteLeftover(journal, { ref, head, base: head });
  await workingTreeOf(journal.checkout, join(journal.dir, 'work', 'leftover-index')).resetFiles(
    kept.to,
    head,
  );
  journal.append({ type: 'storyInterrupted', ...ref, kept, isSetAside: true });
}

/** Makes the work on these PRDs their stories' kept work, and takes it out of the user's files. Returns those files. */
export async function takeLeftover(
  start: ProjectContext & Asker,
  files: readonly PrdFile[],
): Promise<string[]> {
  const { project, journal } = start;
  const taken: string[] = [];
  for (const leftover of readLeftovers(journal)) {
    const file = files.find(({ path }) => relativePath(project.root, path) === leftover.ref.prd);
    if (!file) continue;
    const state = journal.state.recordOf(leftover.ref)?.state;
    if (state !== 'done') taken.push(...(await take(start, leftover, managedPathsOf(project, file, files))));
    const left = readLeftovers(journal).filter(
      ({ ref }) => ref.prd !== leftover.ref.prd || ref.key !== leftover.ref.key,
    );
    writeState(notePath(journal), JSON.stringify(left));
  }
  return taken;
}

async function take(
  start: ProjectContext & Asker,
  { ref, head, base, paths, usersPaths = [] }: Leftover,
  managed: ManagedPaths,
): Promise<string[]> {
  const {
    project: { root },
    journal,
  } = start;
  const tree = workingTreeOf(journal.checkout, join(journal.dir, 'work', 'leftover-index'));
  const now = await headOf(root);
  // What the user has committed since is no longer left over.
  const from =
    now === head && (await unlessRefused(git(root, ['cat-file', '-e', base]))) !== undefined ? base : now;
  const all = await readWork(tree, [], ({ path }) => isManaged(managed, path));
  const isWork = (path: string): boolean =>
    !isManaged(managed, path) && (paths?.includes(path) ?? !usersPaths.includes(path));
  const changes = (await changesIn(root, { from, to: all.tree })).filter(({ path }) => isWork(path));
  const names = changes.map(({ path }) => path);
  if (changes.length === 0) return [];

  const choice = paths ? 'resume' : await requireChoice(start, unfinishedWork(ref, names), 'unfinished');
  if (choice === 'leave') return [];
  const before = await commitTree(root, from, [now], `Before ${ref.story}`);
  const to = await commitTree(
    root,
    await editTree(
      root,
      from,
      changes.map(({ after }) => after),
    ),
    [before],
    'Work that Ralph has kept',
  );
  const kept = {
    from: before,
    to,
    ref: await keepUnder(
      root,
      savedWorkName('kept', journal.state.run?.start.run ?? 'recovery', ref.story),
      to,
    ),
  };
  const isSkipped = journal.state.recordOf(ref)?.state === 'skipped';
  if (!isSkipped) journal.append({ type: 'storyInterrupted', ...ref, kept });
  await tree.resetFiles(before, to);
  await unlessRefused(
    git(root, ['--literal-pathspecs', 'reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul'], {
      input: nulJoined(names),
    }),
  );
  notice(
    start,
    `Ralph has moved the work on ${ref.story} from your files to ${kept.ref}, where its next attempt starts: ${listed(names)}.`,
  );
  return names;
}

function unfinishedWork({ story }: StoryRef, details: string[]): Question<'resume' | 'leave'> {
  return {
    problem: { code: 'unfinished-work' },
    message: `The last run ended unexpectedly during ${story}, and these files have changed since that story began:`,
    details,
    choices: [
      { id: 'resume', label: 'Resume with Them' },
      { id: 'leave', label: 'Leave Them to Me' },
    ],
    defaultChoice: 'resume',
  };
}
