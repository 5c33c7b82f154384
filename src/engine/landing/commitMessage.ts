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
  /** Names the story in place of `Ralph-Story`. */
  trailer?: string;
}

interface CommitFacts {
  story: Story;
  subject?: Subject;
  /** What was done, and why. */
  body?: (string | undefined)[];
  /** The comment that it answers. */
  feedback?: string;
  proof?: ProofLevel;
  agent?: string;
}

function clean(text: string): string {
  return oneLine(plainText(maskSecrets(text)));
}

/** No word of it may act as a trailer, close an issue, skip CI or mention somebody. */
function paragraphOf(text: string): string {
  return withoutClosingWords(shorten(clean(text), 700))
    .replace(/\b(ralph-\w+|[\w-]+-by|breaking[ -]change|skip-checks):|\b(this reverts)(?= commit)/gi, '$1$2,')
    .replace(/\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]/gi, '($1)')
    .replace(/(?<![\w`])@[\w/-]+/g, '`$&`')
    .replace(/(?=.{73})(.{1,72}) (?![#;-])/g, '$1\n')
    .replace(/^[#;-]+ ?/, '');
}

/** The message as it is; without its body; with its title in lower case, as commitlint wants; and with no capital at all. */
export function messagesFor(
  session: RepoSession,
  { story, subject, body: paragraphs = [], feedback, proof, agent }: CommitFacts,
): string[] {
  const type = subject?.type ?? COMMIT_TYPES.get(story.type ?? '') ?? 'feat';
  const title = shorten(clean(subject?.title ?? story.title) || 'untitled', 72);
  const ids = storiesOfBatch(story).map(({ id }) => clean(id));
  const trailers = [
    ...ids.map((id) => `${subject?.trailer ?? 'Ralph-Story'}: ${id}`),
    `Ralph-Agent: ${clean(agent ?? session.agent?.name ?? 'none')}`,
    `Ralph-Run: ${session.id}`,
    ...(feedback ? [`Ralph-Feedback: ${clean(feedback)}`] : []),
    ...(proof ? [`Ralph-Proof: ${proof}`] : []),
  ].join('\n');
  const body = paragraphs
    .flatMap((text) => (text?.trim() && text !== story.title ? `${paragraphOf(text)}\n\n` : []))
    .join('');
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
