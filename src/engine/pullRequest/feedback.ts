import { fenced, firstBytes, lastBytes } from '../../agents/promptText';
import { hasProblem, RalphError } from '../../base/errors';
import { plainText } from '../../base/terminalText';
import { listed, oneLine } from '../../base/text';
import {
  type Check,
  type Comment,
  type Discussion,
  permissionOf,
  type Pull,
  type Thread,
} from '../../github/pullRequest';
import { type GitHubRepository, mayWrite } from '../../github/repository';
import { ErrorLines } from '../../process/errorLines';

/** Which comments and failed checks of a pull request still need an answer. The pull request itself is the record. */
export const MOST_ROUNDS = 5;
/** In the mark of a comment that no agent has worked for. */
export const NO_ROUND = 'none';
const LONGEST_COMMENT = 6000;
const LONGEST_LOG = 3500;
const MOST_LOGS = 3;

// Only as a comment's last line, so that a quotation of a reply is not taken for one.
const MARK = /(?:^|\n)<!-- ralph answers=(\S+) round=(\S+) -->\s*$/;
const FAILED = /^(?:FAILURE|ERROR|TIMED_OUT)$/;

export interface Feedback {
  id: string;
  /** For the agent. */
  note: string;
  /** Absent for failed checks. */
  comment?: Comment;
  thread?: Thread;
  /** A reply has said that the change waits for the user's review. Another follows when that is decided. */
  isWaiting?: boolean;
}

export interface OpenFeedback {
  comments: Feedback[];
  /** The checks that fail on the branch alone, and have not been answered. */
  failed: Check[];
  /** Those that fail on the base too. */
  inherited: Check[];
  /** Comments that reach no agent. */
  untrusted: Comment[];
  /** Of agent work, since a person last commented. */
  rounds: number;
}

export function withMark(text: string, id: string, round: string): string {
  return `${text}\n\n<!-- ralph answers=${id} round=${round} -->`;
}

export function waitingId(id: string): string {
  return `waits-${id}`;
}

function checksId({ headRefOid }: Pull): string {
  return `checks-${headRefOid}`;
}

function failedChecks(checks: readonly Check[]): Check[] {
  return checks.filter(({ result }) => FAILED.test(result ?? ''));
}

export async function openFeedback(
  repository: GitHubRepository,
  pull: Pull,
  { comments, threads, checks, baseChecks }: Discussion,
  trust: readonly string[],
): Promise<OpenFeedback> {
  const isSent = ({ state }: Comment): boolean => state !== 'PENDING';
  const all = [...comments, ...threads.flatMap((thread) => thread.comments)].filter(isSent);
  const trusted = await trustedAmong(repository, all, trust);
  const marks = new Map(
    [...trusted].flatMap((comment) => {
      const [, id, round] = MARK.exec(comment.body) ?? [];
      return id ? [[comment, { id, round }] as const] : [];
    }),
  );
  const answered = new Set(Array.from(marks.values(), ({ id }) => id));
  const isSaid = (comment: Comment): boolean =>
    isSent(comment) && comment.body.trim() !== '' && !comment.isMinimized && comment.state !== 'DISMISSED';
  const isFeedback = (comment: Comment): boolean =>
    isSaid(comment) && trusted.has(comment) && !marks.has(comment);
  const openThreads = threads.filter(({ isResolved }) => !isResolved);

  const inThreads = openThreads.flatMap((thread) => {
    const comment = thread.comments.findLast(isFeedback);
    const said = thread.comments.filter((each) => isSaid(each) && trusted.has(each));
    return comment ? { id: comment.id, comment, thread, note: threadNote(thread, said) } : [];
  });
  const plain = comments.filter(isFeedback).map((comment) => ({
    id: comment.id,
    comment,
    note: `A reviewer of the pull request has commented.\n\n${quoted(comment)}`,
  }));
  const lastPerson = all
    .filter((comment) => trusted.has(comment) && !marks.has(comment) && comment.author?.__typename === 'User')
    // Each reply in a thread comes with an empty review of its own.
    .filter(({ body }) => body.trim() !== '')
    .reduce((last, { createdAt }) => (createdAt > last ? createdAt : last), '');
  const failsOnBase = ({ name }: Check): boolean =>
    failedChecks(baseChecks).some((each) => each.name === name);
  return {
    comments: [...inThreads, ...plain]
      .filter(({ id }) => !answered.has(id))
      .map((each) => ({ ...each, isWaiting: answered.has(waitingId(each.id)) })),
    failed: answered.has(checksId(pull)) ? [] : failedChecks(checks).filter((check) => !failsOnBase(check)),
    inherited: failedChecks(checks).filter(failsOnBase),
    untrusted: [...comments, ...openThreads.flatMap((thread) => thread.comments)].filter(
      (comment) => isSaid(comment) && !trusted.has(comment),
    ),
    rounds: new Set(
      [...marks].flatMap(([{ createdAt }, { round }]) =>
        createdAt > lastPerson && round !== NO_ROUND ? round : [],
      ),
    ).size,
  };
}

/** Being a member or a collaborator does not mean being allowed to write, so GitHub is asked. */
async function trustedAmong(
  repository: GitHubRepository,
  comments: readonly Comment[],
  trust: readonly string[],
): Promise<Set<Comment>> {
  const named = trust.map((name) => name.toLowerCase().replace(/^@/, ''));
  const mayPush = async ({ author, authorAssociation }: Comment): Promise<boolean> => {
    if (author?.__typename !== 'User') return false;
    if (authorAssociation === 'OWNER') return true;
    if (comments.some((each) => each.author?.login === author.login && each.authorCanPushToRepository))
      return true;
    const permission = await permissionOf(repository, author.login);
    // In a personal repository every collaborator may write.
    return permission === undefined
      ? authorAssociation === 'COLLABORATOR' && repository.view.isInOrganization === false
      : mayWrite(permission);
  };
  const known = new Map<string, boolean>();
  const trusted = new Set<Comment>();
  for (const comment of comments) {
    const login = comment.author?.login.toLowerCase().replace(/\[bot\]$/, '') ?? '';
    const name = comment.author?.__typename === 'Bot' ? `${login}[bot]` : login;
    if (!known.has(name))
      known.set(
        name,
        comment.viewerDidAuthor || named.includes(name) || named.includes(login) || (await mayPush(comment)),
      );
    if (known.get(name)) trusted.add(comment);
  }
  return trusted;
}

function quoted({ author, body }: Comment): string {
  const who = MARK.test(body) ? 'Ralph' : (author?.login ?? 'Somebody');
  return `${who} wrote:\n\n${fenced(firstBytes(plainText(body.replace(MARK, '').replaceAll('\r', '')).trim(), LONGEST_COMMENT))}`;
}

function threadNote({ path, originalLine, comments }: Thread, said: readonly Comment[]): string {
  const lines = plainText(comments[0]?.diffHunk ?? '')
    .split('\n')
    .slice(-12)
    .join('\n');
  return [
    `A reviewer of the pull request has commented on ${oneLine(path)}${originalLine ? `, line ${originalLine}` : ''}.`,
    lines && fenced(lastBytes(lines, 1500), 'diff'),
    ...said.slice(-5).map(quoted),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** With the telling part of each log. */
export async function checksFeedback(
  repository: GitHubRepository,
  pull: Pull,
  failed: readonly Check[],
): Promise<Feedback> {
  const parts = [
    `These checks of the pull request fail: ${listed(failed.map(({ name }) => oneLine(name)))}. Make them pass.`,
  ];
  for (const { name, databaseId, summary, text } of failed.slice(0, MOST_LOGS)) {
    // Only the checks of GitHub Actions have a log there.
    const log = await (databaseId ? repository.jobLog(databaseId) : Promise.resolve('')).catch(
      (error: unknown) => {
        if (!(error instanceof RalphError) || hasProblem(error, 'rate-limit', 'remote-failed')) throw error;
        return '';
      },
    );
    const output = plainText(
      log.replace(/^\uFEFF?\d{4}-\S+Z /gm, '') || [summary, text].filter(Boolean).join('\n'),
    );
    const errors = new ErrorLines(LONGEST_LOG);
    errors.add(output);
    if (output) parts.push(`From ${oneLine(name)}:`, fenced(errors.text || lastBytes(output, LONGEST_LOG)));
  }
  return { id: checksId(pull), note: parts.join('\n\n') };
}

/** A few words for the PRD's row. */
export function waitsFor(pull: Pull, { checks }: Discussion, open: OpenFeedback): string {
  if (open.comments.some(({ isWaiting }) => !isWaiting) || open.failed.length > 0)
    return open.rounds >= MOST_ROUNDS ? 'a comment from a person' : 'a sync';
  if (pull.mergeStateStatus === 'DIRTY' || pull.mergeStateStatus === 'BEHIND') return 'a sync';
  if (open.comments.length > 0) return 'your review of a change, and a sync';
  if (failedChecks(checks).length > 0) return 'a fix for its checks';
  if (checks.some(({ result }) => result === null)) return 'its checks';
  if (pull.isDraft) return 'you to mark it ready';
  return pull.reviewDecision === 'APPROVED' ? 'its merge' : 'a review';
}
