/** Makes a story's one commit, with the repository's own hooks. */
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { plainText } from '../../base/terminalText';
import { oneLine, shorten } from '../../base/text';
import { headOf } from '../../git/history';
import { indexWith, resetIndex } from '../../git/snapshot';
import type { Change } from '../../git/status';
import type { Story } from '../../prd/model';
import { fillPlaceholders } from '../../workspace/templates';
import type { Failure } from '../protocol/values';
import type { Transcript } from '../store/transcript';
import { clearStaleIndexLock } from './indexLock';
import { type RepoSession, runLogged } from './session';
import type { StoryCheckout } from './storyCheckout';

const COMMIT_TYPES = new Map([
  ...['chore', 'test', 'refactor', 'docs', 'perf', 'ci', 'fix'].map((type) => [type, type] as const),
  ['bug', 'fix'],
  ['bugfix', 'fix'],
]);

/** Another subject than the story's own, for a commit that is about the story. */
export interface Subject {
  type: string;
  title: string;
  /** Names the story in place of `Ralph-Story`. */
  trailer?: string;
}

/** The message as it is; with its title in lower case, as commitlint wants; and with no capital at all. */
function messagesFor(session: RepoSession, story: Story, subject?: Subject): string[] {
  const clean = (text: string): string => oneLine(plainText(text));
  const type = subject?.type ?? COMMIT_TYPES.get(story.type ?? '') ?? 'feat';
  const title = shorten(clean(subject?.title ?? story.title) || 'untitled', 72);
  const trailers = [
    `${subject?.trailer ?? 'Ralph-Story'}: ${clean(story.id)}`,
    `Ralph-Agent: ${session.agent?.name ?? 'none'}`,
    `Ralph-Run: ${session.id}`,
  ].join('\n');
  const withTitle = (text: string): string =>
    `${fillPlaceholders(session.settings.commitMessage, { TYPE: type, STORY_ID: clean(story.id), STORY_TITLE: text })}\n\n${trailers}\n`;
  return [
    ...new Set([
      withTitle(title),
      withTitle(title.toLowerCase().replace(/\.$/, '')),
      withTitle(title).toLowerCase(),
    ]),
  ];
}

export function isCommitOf(message: string, runId: string, storyId: string): boolean {
  const lines = message.toLowerCase().split('\n');
  return [`ralph-run: ${runId}`, `ralph-story: ${oneLine(plainText(storyId))}`].every((trailer) =>
    lines.includes(trailer.toLowerCase()),
  );
}

/**
 * Commits exactly these changes, through a private index. A `pre-commit` refusal is the story's failure;
 * any other refusal throws a `RalphError`, because only the user can fix it.
 */
export async function commitChanges(
  session: RepoSession,
  story: Story,
  checkout: StoryCheckout,
  changes: Change[],
  log: Transcript,
  subject?: Subject,
): Promise<{ commit: string } | { failure: Failure }> {
  const { root, snapshot, record } = checkout;
  await clearStaleIndexLock(checkout, record.checkout);
  const messageFile = join(record.checkout.gitDir, 'COMMIT_EDITMSG');
  let refusal = '';
  for (const message of messagesFor(session, story, subject)) {
    const index = await indexWith(root, snapshot, changes, snapshot.head);
    // Git writes this file only once pre-commit has passed, which tells the two refusals apart.
    rmSync(messageFile, { force: true });
    const { exitCode, output } = await runLogged(session, log, {
      command: ['git', 'commit', '--quiet', '--allow-empty', '--cleanup=whitespace', '--file=-'],
      cwd: root,
      input: message,
      env: { GIT_INDEX_FILE: index },
      sparesDaemons: true,
    });
    if (exitCode === 0) return { commit: await afterCommit(checkout, changes) };
    if (!existsSync(messageFile) && exitCode !== 128)
      return { failure: { reason: 'The pre-commit hook refused the commit.', detail: output } };
    refusal = output;
    // 128 is git's own failure, such as a signature that it could not make. No wording helps there.
    if (exitCode !== 1) break;
  }
  throw new RalphError(
    `Git refused the commit for ${story.id}: ${shorten(oneLine(refusal), 400) || 'a hook failed without a word.'} Fix the hook or the signing, or set "commitMessage" in the config.`,
  );
}

async function afterCommit(checkout: StoryCheckout, changes: Change[]): Promise<string> {
  const committed = new Set(changes.map(({ path }) => path));
  const byUser = checkout.userPaths().filter((path) => !committed.has(path));
  const reset = clearStaleIndexLock(checkout, checkout.record.checkout).then(() =>
    resetIndex(checkout.root, byUser),
  );
  // The commit stands whatever happens to the index; the next preflight would show one that is behind.
  const [commit] = await Promise.all([
    headOf(checkout.root),
    reset.catch((error: unknown) => {
      if (!(error instanceof RalphError)) throw error;
    }),
  ]);
  return commit;
}
