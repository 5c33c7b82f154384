/** The message of a commit about a story. */
import { plainText } from '../../base/terminalText';
import { oneLine, shorten } from '../../base/text';
import { idsLabel } from '../../prd/batch';
import { withoutClosingWords } from '../../prd/issues';
import { storiesOfBatch, type Story } from '../../prd/model';
import { maskSecrets } from '../../secrets/secrets';
import { fillPlaceholders } from '../../workspace/templates';
import type { ProofLevel } from '../protocol/values';
import type { RepoSession } from '../session/session';

const COMMIT_TYPES = new Map([
  ...['chore', 'test', 'refactor', 'docs', 'perf', 'ci', 'fix'].map((type) => [type, type] as const),
  ['bug', 'fix'],
  ['bugfix', 'fix'],
]);

/** Another subject than the story's own, for a commit that is about the story. */
export interface Subject {
  type: string;
  title: string;
  /** Why the commit was made. */
  body?: string;
  /** Names the story in place of `Ralph-Story`. */
  trailer?: string;
}

/** The message as it is; without its body; with its title in lower case, as commitlint wants; and with no capital at all. */
export function messagesFor(
  session: RepoSession,
  { story, subject, proof, agent }: { story: Story; subject?: Subject; proof?: ProofLevel; agent?: string },
): string[] {
  const clean = (text: string): string => oneLine(plainText(text));
  const type = subject?.type ?? COMMIT_TYPES.get(story.type ?? '') ?? 'feat';
  const title = shorten(clean(subject?.title ?? story.title) || 'untitled', 72);
  const ids = storiesOfBatch(story).map(({ id }) => clean(id));
  const trailers = [
    ...ids.map((id) => `${subject?.trailer ?? 'Ralph-Story'}: ${id}`),
    `Ralph-Agent: ${clean(agent ?? session.agent?.name ?? 'none')}`,
    `Ralph-Run: ${session.id}`,
    ...(proof ? [`Ralph-Proof: ${proof}`] : []),
  ].join('\n');
  // As one line that starts with a label, no part of it can pass for a trailer or a comment.
  const body = subject?.body
    ? `The note was: ${withoutClosingWords(maskSecrets(shorten(clean(subject.body), 500)))}\n\n`
    : '';
  const withTitle = (text: string, middle = ''): string =>
    `${fillPlaceholders(session.settings.commitMessage, { TYPE: type, STORY_ID: idsLabel(ids), STORY_TITLE: text })}\n\n${middle}${trailers}\n`;
  return [
    ...new Set([
      withTitle(title, body),
      withTitle(title),
      withTitle(title.toLowerCase().replace(/\.$/, '')),
      withTitle(title).toLowerCase(),
    ]),
  ];
}
