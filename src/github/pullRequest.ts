/** Reads a pull request with all its pages, and writes to it. */
import * as z from 'zod/mini';
import { hasProblem, RalphError } from '../base/errors';
import { capitalised } from '../base/text';
import { readAnswer } from './gh';
import type { GitHubRepository } from './repository';

const text = z.string();
const READING = 'gh could not read the pull request';

const commentSchema = z.object({
  id: text,
  url: text,
  body: text,
  createdAt: text,
  author: z.nullable(z.object({ __typename: text, login: text })),
  authorAssociation: text,
  viewerDidAuthor: z.boolean(),
  isMinimized: z.optional(z.boolean()),
  /** Of a review, or of a comment in one. A pending one has not been sent. */
  state: z.optional(text),
  authorCanPushToRepository: z.optional(z.boolean()),
  diffHunk: z.optional(text),
  originalCommit: z.nullish(z.object({ oid: text })),
});

const threadSchema = z.object({
  id: text,
  path: text,
  isResolved: z.boolean(),
  originalLine: z.nullable(z.number()),
  originalStartLine: z.nullable(z.number()),
  diffSide: text,
  comments: pageOf(commentSchema),
});

const checkSchema = z.object({
  name: text,
  /** Absent while it runs. */
  result: z.nullable(text),
  databaseId: z.nullish(z.number()),
  summary: z.nullish(text),
  text: z.nullish(text),
});

const commitSchema = z.object({ oid: text, statusCheckRollup: z.nullish(z.object({ id: text })) });

const pullSchema = z.object({
  id: text,
  number: z.number(),
  url: text,
  body: text,
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  isDraft: z.boolean(),
  viewerDidAuthor: z.boolean(),
  baseRefName: text,
  headRefOid: text,
  headRepositoryOwner: z.nullable(z.object({ login: text })),
  mergeCommit: z.nullable(z.object({ oid: text })),
  mergeStateStatus: z.nullish(text),
  reviewDecision: z.nullable(text),
  baseRef: z.nullable(z.object({ target: commitSchema })),
  commits: z.object({ nodes: z.array(z.object({ commit: commitSchema })) }),
});

export type Comment = z.output<typeof commentSchema>;
export type Thread = Omit<z.output<typeof threadSchema>, 'comments'> & { comments: Comment[] };
export type Check = z.output<typeof checkSchema>;
export type Pull = z.output<typeof pullSchema>;

export interface Discussion {
  /** Plain comments and the summaries of reviews, oldest first. */
  comments: Comment[];
  threads: Thread[];
  checks: Check[];
  baseChecks: Check[];
}

function pageOf<Node extends z.ZodMiniType>(node: Node): z.ZodMiniType<Page<z.output<Node>>> {
  const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.nullable(text) });
  return z.object({ pageInfo, nodes: z.array(node) });
}

interface Page<Node> {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: Node[];
}

const PAGE = 'pageInfo { hasNextPage endCursor }';
const COMMENT =
  'id url body createdAt author { __typename login } authorAssociation viewerDidAuthor isMinimized';
const LINE_COMMENT = `${COMMENT} state diffHunk originalCommit { oid }`;
const THREAD = `id path isResolved originalLine originalStartLine diffSide comments(first: 30) { ${PAGE} nodes { ${LINE_COMMENT} } }`;
const CHECK =
  '... on CheckRun { name result: conclusion databaseId summary text } ... on StatusContext { name: context state summary: description }';
const COMMIT = 'oid ... on Commit { statusCheckRollup { id } }';
const PULL = `id number url body state isDraft viewerDidAuthor baseRefName headRefOid headRepositoryOwner { login }
  mergeCommit { oid } mergeStateStatus reviewDecision baseRef { target { ${COMMIT} } } commits(last: 1) { nodes { commit { ${COMMIT} } } }`;

/** The open one from this branch, or else the newest. Others' forks may have a branch of the same name. */
export async function findPull(
  repository: GitHubRepository,
  owner: string,
  branch: string,
): Promise<Pull | undefined> {
  const fields = `pullRequests(headRefName: $value, first: 100, orderBy: { field: CREATED_AT, direction: DESC }) { nodes { ${PULL} } }`;
  const schema = z.object({ pullRequests: z.object({ nodes: z.array(pullSchema) }) });
  const { nodes } = readAnswer(schema, await repository.query(READING, fields, branch)).pullRequests;
  const own = nodes.filter(
    ({ headRepositoryOwner }) => headRepositoryOwner?.login.toLowerCase() === owner.toLowerCase(),
  );
  return own.find(({ state }) => state === 'OPEN') ?? own[0];
}

export async function readDiscussion(repository: GitHubRepository, pull: Pull): Promise<Discussion> {
  const all = async <Node extends z.ZodMiniType>(
    id: string | undefined,
    [type, field, selection]: [string, string, string],
    node: Node,
    first?: Page<z.output<Node>>,
  ): Promise<z.output<Node>[]> => {
    const query = `query($id: ID!, $after: String) { node(id: $id) { ... on ${type} { page: ${field}(first: 100, after: $after) { ${PAGE} nodes { ${selection} } } } } }`;
    const schema = z.object({ node: z.object({ page: pageOf(node) }) });
    const nodes = [...(first?.nodes ?? [])];
    for (let info = first?.pageInfo; id !== undefined && info?.hasNextPage !== false;) {
      const { page } = readAnswer(
        schema,
        await repository.graphql(READING, query, { id, after: info?.endCursor }),
      ).node;
      nodes.push(...page.nodes);
      info = page.pageInfo;
    }
    return nodes;
  };
  const checksOf = async (commit: z.output<typeof commitSchema> | undefined): Promise<Check[]> => {
    const either = z.extend(z.partial(checkSchema, { result: true }), { state: z.optional(text) });
    const found = await all(commit?.statusCheckRollup?.id, ['StatusCheckRollup', 'contexts', CHECK], either);
    return found.map(({ state, result = null, ...check }) => ({
      ...check,
      result: state === undefined || /PENDING|EXPECTED/.test(state) ? result : state,
    }));
  };

  const comments = [
    ...(await all(pull.id, ['PullRequest', 'comments', COMMENT], commentSchema)),
    ...(await all(
      pull.id,
      ['PullRequest', 'reviews', `${COMMENT} state authorCanPushToRepository`],
      commentSchema,
    )),
  ];
  const threads: Thread[] = [];
  for (const thread of await all(pull.id, ['PullRequest', 'reviewThreads', THREAD], threadSchema))
    threads.push({
      ...thread,
      comments: await all(
        thread.id,
        ['PullRequestReviewThread', 'comments', LINE_COMMENT],
        commentSchema,
        thread.comments,
      ),
    });
  return {
    comments: comments.sort((a, b) => a.createdAt.localeCompare(b.createdAt)),
    threads,
    checks: await checksOf(pull.commits.nodes[0]?.commit),
    baseChecks: await checksOf(pull.baseRef?.target),
  };
}

/** Undefined where GitHub does not say, which it does only to those who may write themselves. */
export async function permissionOf(repository: GitHubRepository, login: string): Promise<string | undefined> {
  const fields = 'collaborators(login: $value, first: 1) { edges { permission } }';
  const schema = z.object({ collaborators: z.object({ edges: z.array(z.object({ permission: text })) }) });
  try {
    const { edges } = readAnswer(schema, await repository.query(READING, fields, login)).collaborators;
    return edges[0]?.permission ?? 'NONE';
  } catch (error) {
    if (!(error instanceof RalphError) || hasProblem(error, 'rate-limit', 'remote-failed')) throw error;
    return undefined;
  }
}

function mutate(
  repository: GitHubRepository,
  failure: string,
  name: string,
  input: object,
): Promise<unknown> {
  const query = `mutation($input: ${capitalised(name)}Input!) { ${name}(input: $input) { clientMutationId } }`;
  return repository.graphql(failure, query, { input });
}

/** In a thread, or else below the description. */
export function postComment(
  repository: GitHubRepository,
  pull: Pull,
  body: string,
  thread?: string,
): Promise<unknown> {
  const failure = 'gh could not post a reply';
  return thread === undefined
    ? mutate(repository, failure, 'addComment', { subjectId: pull.id, body })
    : mutate(repository, failure, 'addPullRequestReviewThreadReply', {
        pullRequestReviewThreadId: thread,
        body,
      });
}

export function writeDescription(repository: GitHubRepository, pull: Pull, body: string): Promise<unknown> {
  return mutate(repository, 'gh could not update the description', 'updatePullRequest', {
    pullRequestId: pull.id,
    body,
  });
}
