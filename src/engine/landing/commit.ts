/** Makes the commit that is to land: a candidate, Ralph's records, and a message that the user's git hooks accept. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { asSentence, oneLine, shorten } from '../../base/text';
import { isOn, readGitConfig } from '../../git/config';
import { git, GitError } from '../../git/git';
import { commitTree } from '../../git/history';
import { ownHead, stagedTree } from '../../git/ownRepository';
import { ignoredMatcher } from '../../git/status';
import { changesIn, editTree } from '../../git/trees';
import { readText } from '../../workspace/files';
import type { Failure } from '../protocol/values';
import { isManaged, type ManagedPaths, prdOf } from '../session/managedPaths';
import { cannotStartError, programNotFound } from '../session/programNotFound';
import type { LoggedResult, RepoSession, Repository } from '../session/session';
import type { AgentLog } from '../store/transcript';
import { runGitHook, usersHooks } from '../worktrees/gitHooks';
import type { Worktree } from '../worktrees/worktree';
import type { Slot } from '../worktrees/worktrees';
import { type Candidate, makeCandidate, withFiles } from './candidate';
import type { OwnFile } from './prdFiles';

export interface CommitRequest {
  candidate: Candidate;
  files: readonly OwnFile[];
  /** The wordings to try on the hooks, in turn. */
  messages: readonly string[];
  /** What the commit is for, such as a story's ID. */
  name: string;
  branch?: string;
  paths: ManagedPaths;
  /** False once a hook's changes have been checked. Any further ones are left out. */
  mayRewrite: boolean;
}

export type CommitResult =
  | { is: 'made'; commit: string; message: string; files: readonly OwnFile[] }
  /** A hook has changed the code, which has to be judged again. */
  | { is: 'rewritten'; candidate: Candidate }
  | { is: 'failed'; failure: Failure };

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'] as const;

/** No branch holds the commit yet. A `pre-commit` refusal is the work's failure. Any other throws, since only the user can fix it. */
export async function makeCommit(
  session: RepoSession,
  slot: Slot,
  request: CommitRequest,
  log: AgentLog,
): Promise<CommitResult> {
  const { root } = session.project;
  const { candidate, files, messages, paths, branch, mayRewrite } = request;
  const tree = await withFiles(root, candidate.tree, files);
  const hooks = await usersHooks(session.checkout);
  if (!COMMIT_HOOKS.some(hooks.has))
    return { is: 'made', files, ...(await commitAsUser(session, request, tree, messages[0] ?? '')) };

  const { check } = slot;
  const draft = await commitTree(root, tree, [candidate.parent], 'A draft for the hooks');
  const given = new Map(files.map(({ path, bytes }) => [path, bytes]));
  await check.checkOut(draft, { head: candidate.parent, isStaged: true, branch, given, log });
  const rewrittenTo = async (changed: string): Promise<CommitResult | undefined> => {
    const isLocal = ignoredMatcher(check.localPaths);
    const code = (await changesIn(root, { from: tree, to: changed })).filter(
      ({ path, kind }) => !given.has(path) && !isManaged(paths, path) && (kind !== 'added' || !isLocal(path)),
    );
    if (code.length === 0 || !mayRewrite) return undefined;
    const rewritten = await editTree(
      root,
      candidate.tree,
      code.map(({ after }) => after),
    );
    return { is: 'rewritten', candidate: await makeCandidate(session, slot, candidate, rewritten) };
  };

  const refusal = await runGitHook(session, check, log, 'pre-commit');
  const formatted = formattedFiles(paths, files, check.restoreGiven());
  // A hook that fixes the files and then refuses expects them to be staged and committed again.
  const fixed = refusal
    ? (await check.readWork(draft, ({ kind }) => kind === 'added')).tree
    : await stagedTree(check.files, check.gitDir, draft);
  const rewritten = await rewrittenTo(fixed);
  if (rewritten) return rewritten;
  if (refusal && formatted && mayRewrite)
    return makeCommit(session, slot, { ...request, files: formatted, mayRewrite: false }, log);
  if (refusal) return preCommitFailure(refusal, candidate);

  const message = await acceptedMessage(session, check, request, log);
  const made = await commitAsUser(
    session,
    request,
    formatted ? await withFiles(root, tree, formatted) : tree,
    message,
  );
  if (hooks.has('post-commit')) {
    await check.checkOut(made.commit, { branch, given, log });
    await runGitHook(session, check, log, 'post-commit');
    const amended =
      (await ownHead(check.root)) !== made.commit &&
      (await rewrittenTo(await stagedTree(check.files, check.gitDir, draft)));
    if (amended) return amended;
  }
  return { is: 'made', files: formatted ?? files, ...made };
}

/** Ralph's records as a hook has formatted them, if it has, and has left the ticks alone. */
function formattedFiles(
  paths: ManagedPaths,
  files: readonly OwnFile[],
  changed: ReadonlyMap<string, Buffer | undefined>,
): OwnFile[] | undefined {
  const ticksOf = (bytes: Buffer): string =>
    prdOf(paths, bytes)
      .stories.map(({ id, done }) => `${id} ${String(done)}`)
      .join();
  const formatted = files.map((file) => {
    const bytes = changed.get(file.path);
    return bytes && (file.path !== paths.prd || ticksOf(bytes) === ticksOf(file.bytes))
      ? { ...file, bytes }
      : file;
  });
  return formatted.some((file) => !files.includes(file)) ? formatted : undefined;
}

function preCommitFailure(refusal: LoggedResult, { changes }: Candidate): CommitResult {
  const program = programNotFound(refusal);
  const mayBeItsDoing = changes.some(
    ({ path }) =>
      /(?:^|\/)package\.json$|husky|hook|lint-?staged|pre-commit/.test(path) ||
      path.endsWith(program?.replace(/^\.\//, '') ?? '\0'),
  );
  if (program && !mayBeItsDoing) throw cannotStartError('The pre-commit hook', program);
  return {
    is: 'failed',
    failure: { reason: 'The pre-commit hook refused the commit.', detail: refusal.excerpt },
  };
}

async function acceptedMessage(
  session: RepoSession,
  worktree: Worktree,
  { messages, name }: CommitRequest,
  log: AgentLog,
): Promise<string> {
  const file = join(worktree.gitDir, 'COMMIT_EDITMSG');
  let refusal: LoggedResult | undefined;
  for (const wording of messages) {
    writeFileSync(file, wording);
    refusal =
      (await runGitHook(session, worktree, log, 'prepare-commit-msg', file, 'message')) ??
      (await runGitHook(session, worktree, log, 'commit-msg', file));
    if (!refusal) return `${readText(file)?.trim() || wording.trim()}\n`;
  }
  throw refusedCommit(name, refusal?.excerpt ?? '');
}

/** With the user's identity and signature. */
export async function commitAsUser(
  { checkout }: Repository,
  { candidate: { parent, merges }, name }: Pick<CommitRequest, 'candidate' | 'name'>,
  tree: string,
  message: string,
  env?: NodeJS.ProcessEnv,
): Promise<{ commit: string; message: string }> {
  const signs = isOn(await readGitConfig(checkout), 'commit.gpgsign');
  const args = [
    'commit-tree',
    signs ? '--gpg-sign' : '--no-gpg-sign',
    '-p',
    parent,
    ...(merges ? ['-p', merges] : []),
    `${tree}^{tree}`,
  ];
  try {
    return { message, commit: await git(checkout.root, args, { input: message, env }) };
  } catch (error) {
    throw error instanceof GitError ? refusedCommit(name, error.output) : error;
  }
}

function refusedCommit(name: string, output: string): RalphError {
  return new RalphError(
    `Git refused the commit for ${name}: ${asSentence(shorten(oneLine(output), 400) || 'a hook failed and printed nothing')} Fix the hook or the signing, or set "commitMessage" in the config.`,
  );
}

/** Commits a merge once `check` finds nothing, also in what a hook has made of it. */
export async function commitChecked(
  session: RepoSession,
  slot: Slot,
  { message, ...merge }: Pick<CommitRequest, 'candidate' | 'branch' | 'paths'> & { message: string },
  log: AgentLog,
  check: (commit: string) => Promise<Failure | undefined>,
): Promise<string | Failure> {
  const request = {
    ...merge,
    files: [],
    messages: [message, `chore: ${message.toLowerCase()}`],
    name: 'the merge',
  };
  for (let { candidate } = merge, mayRewrite = true; ; mayRewrite = false) {
    const failure = await check(candidate.commit);
    if (failure) return failure;
    const made = await makeCommit(session, slot, { ...request, candidate, mayRewrite }, log);
    if (made.is !== 'rewritten') return made.is === 'made' ? made.commit : made.failure;
    log.line('A git hook has changed the merge. Checking it again');
    ({ candidate } = made);
  }
}
