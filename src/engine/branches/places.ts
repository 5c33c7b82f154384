import { oneLine } from '../../base/text';
import { branchTip } from '../../git/branches';
import { git } from '../../git/git';
import { fileAt, isAncestor } from '../../git/history';
import { mergedAt, shareIn, undoes } from '../../git/merged';
import { changesIn } from '../../git/trees';
import { relativePath } from '../../workspace/files';
import type { PrdFile } from '../../workspace/prdFile';
import type { Place } from '../protocol/state';
import type { Landed } from '../protocol/storyRecord';
import type { ProjectContext } from '../store/journal';
import { finishedBranch } from './base';

/** Where each story's work is now, whatever has been done to its commit. */
interface Piece extends Landed {
  commit: string;
  story: string;
  isTicked: boolean;
}

/** By commit. `revision` is what counts as here. */
export async function findPlaces(
  context: ProjectContext,
  { path, prd }: PrdFile,
  revision = 'HEAD',
): Promise<Map<string, Place>> {
  const { project, journal } = context;
  const { root } = project;
  const name = relativePath(root, path);
  const pieces = prd.stories
    .flatMap((story) => {
      const { landed = [], ref } = journal.state.recordOf(journal.state.refOf(name, prd, story)) ?? {};
      return landed.map((each) => ({ ...each, story: ref?.story ?? '', isTicked: story.done }));
    })
    .filter((piece): piece is Piece => piece.commit !== undefined)
    .sort((a, b) => a.time.localeCompare(b.time));
  const places = new Map<string, Place>();
  let open = pieces;
  const settle = (settled: readonly Piece[], place: Place): void => {
    for (const { commit } of settled) places.set(commit, place);
    open = open.filter(({ commit }) => !places.has(commit));
  };

  const { held, reverted } = await lookIn(root, revision, open);
  settle(held, { is: 'here' });
  settle(
    open.filter(({ isReplaced }) => isReplaced),
    { is: 'gone' },
  );
  for (const piece of open) if (await seemsHere(root, name, revision, piece)) settle([piece], { is: 'here' });
  settle(
    reverted.filter((piece) => open.includes(piece)),
    { is: 'gone' },
  );
  if (open.length === 0) return places;

  const own = journal.state.prds.get(name)?.branch;
  const finished = own === undefined ? undefined : await finishedBranch(context, own);
  const tip = finished?.into ?? (own !== undefined && { name: own, commit: await branchTip(root, own) });
  if (tip && tip.commit) {
    const there = await lookIn(root, tip.commit, open);
    settle(there.held, { is: 'elsewhere', branch: tip.name, isMerged: finished !== undefined });
    settle(there.reverted, { is: 'gone' });
  }
  for (const piece of open) {
    const format = '--format=%(refname:short)';
    const branch = await git(root, [
      'for-each-ref',
      '--count=1',
      format,
      `--contains=${piece.commit}`,
      'refs/heads',
    ]);
    settle([piece], branch && branch !== own ? { is: 'elsewhere', branch } : { is: 'gone' });
  }
  return places;
}

/** Without a commit to go by, as after a squash by hand. A tick that is committed is evidence too. */
async function seemsHere(root: string, prd: string, revision: string, piece: Piece): Promise<boolean> {
  const { work, files = [], isTicked } = piece;
  if (!isTicked) return false;
  // An approval's commit is empty where git ignores the PRD.
  if (files.length === 0) return piece.files === undefined || (await changesIn(root, work)).length === 0;
  const isCommitted = (await fileAt(root, revision, prd)) !== undefined;
  const unchanged = new Set(files);
  for (const { path } of await changesIn(root, { from: work.from, to: revision })) unchanged.delete(path);
  if (unchanged.size === files.length) return false;
  return isCommitted || (await shareIn(root, work, revision, files)) > 0.5;
}

/** `pieces` come oldest first. One whose commit git no longer has counts as held, since nothing speaks against it. */
async function lookIn(
  root: string,
  revision: string,
  pieces: readonly Piece[],
): Promise<{ held: Piece[]; reverted: Piece[] }> {
  const [first] = pieces;
  if (!first) return { held: [], reverted: [] };
  const commits = pieces.map(({ commit }) => commit);
  const list = (wanted: string[], unwanted: string[], ...flags: string[]): Promise<string> =>
    git(root, ['rev-list', ...flags, '--ignore-missing', '--stdin'], {
      input: `${[...wanted, ...unwanted.map((each) => `^${each}`)].join('\n')}\n`,
    });
  const [listing, log] = await Promise.all([
    list(commits, [revision]),
    notableCommits(root, revision, first.work.from),
  ]);
  const outside = new Set(listing.split('\n'));
  // A squash is younger than the work in it.
  const oldest = commits.find((commit) => outside.has(commit));
  const mayHaveSquash = oldest !== undefined && (await list([revision], [oldest], '-1')) !== '';
  const reverts = await revertsIn(root, log);
  const isReverted = (commit: string): boolean =>
    reverts.some(({ id, of }) => of.includes(commit) && !isReverted(id));

  const found = { held: [] as Piece[], reverted: [] as Piece[] };
  const squashes: { of: string; at: string }[] = [];
  const squashOf = async ({ commit }: Piece): Promise<string[]> => {
    for (const { of, at } of squashes) if (await isAncestor(root, commit, of)) return [at];
    const at = await mergedAt(root, commit, revision);
    if (at) squashes.push({ of: commit, at });
    return at ? [at] : [];
  };
  // Newest first, since a later story may have rewritten an earlier one's lines before both were squashed.
  for (const piece of pieces.toReversed()) {
    const named = outside.has(piece.commit)
      ? log.filter((commit) => isCopyOf(piece, commit)).map(({ id }) => id)
      : [piece.commit];
    // What has replaced some work would pass for a squash of it.
    const copies = named.length > 0 || piece.isReplaced || !mayHaveSquash ? named : await squashOf(piece);
    if (copies.length > 0) found[copies.every(isReverted) ? 'reverted' : 'held'].push(piece);
  }
  return found;
}

const REVERTED = /(?<=this reverts commit )[\da-f]+/g;

interface NotableCommit {
  id: string;
  /** In lower case. */
  message: string;
  files: string[];
}

/** Ralph's own, and reverts. */
async function notableCommits(root: string, revision: string, since: string): Promise<NotableCommit[]> {
  const log = await git(root, [
    ...['log', '--ignore-missing', '-5000', '-i', '--grep=ralph-run:', '--grep=this reverts commit'],
    ...['-z', '--name-only', '--no-renames', '--format=%x01%H%n%B', revision, `^${since}`, '--'],
  ]);
  return log
    .split('\x01')
    .slice(1)
    .map((entry) => {
      const [text = '', ...files] = entry.split(/\0\n?/);
      const [id = ''] = text.split('\n', 1);
      return { id, message: text.toLowerCase(), files: files.filter(Boolean) };
    });
}

async function revertsIn(root: string, log: NotableCommit[]): Promise<{ id: string; of: string[] }[]> {
  const reverts = [];
  for (const [index, revert] of log.entries()) {
    const named: string[] | null = revert.message.match(REVERTED);
    if (!named) continue;
    // A rebase leaves a revert naming a commit that is no longer on the branch.
    const isNamedHere = log.some(({ id }) => named.includes(id));
    const undone = isNamedHere ? undefined : await undoneBy(root, revert, log.slice(index + 1));
    reverts.push({ id: revert.id, of: undone ? [...named, undone] : named });
  }
  return reverts;
}

/** The newest of the older commits whose lines `revert` takes back. */
async function undoneBy(
  root: string,
  revert: NotableCommit,
  older: NotableCommit[],
): Promise<string | undefined> {
  for (const { id, files } of older)
    if (files.some((path) => revert.files.includes(path)) && (await undoes(root, revert.id, id))) return id;
  return undefined;
}

/** A rebase, an amendment and most squashes keep the trailers. */
function isCopyOf({ story, run, files = [] }: Piece, commit: NotableCommit): boolean {
  const lines = commit.message.split('\n').map((line) => line.trim());
  const isSquash = lines.filter((line) => line.startsWith('ralph-run:')).length > 1;
  // A squash also keeps the trailers of a story that was reverted before it.
  if (isSquash && commit.message.match(REVERTED)) return false;
  return (
    lines.includes(`ralph-run: ${run}`) &&
    lines.includes(`ralph-story: ${oneLine(story).toLowerCase()}`) &&
    (isSquash || files.length === 0 || files.some((path) => commit.files.includes(path)))
  );
}
