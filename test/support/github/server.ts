/** A stand-in for GitHub that executes its published schema, over git repositories on disk. */
import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { schema as published } from '@octokit/graphql-schema';
import { buildClientSchema, execute, parse } from 'graphql';

export const HOST = 'github.test';
const schema = buildClientSchema(published.json as never);

export interface Pull {
  number: number;
  title: string;
  body: string;
  state: 'OPEN' | 'MERGED' | 'CLOSED';
  isDraft: boolean;
  baseRefName: string;
  headRefName: string;
  owner: string;
  mergeStateStatus: string;
  merged?: { head: string; commit: string };
  comments: Comment[];
  reviews: Comment[];
  threads: Thread[];
}

export interface Comment {
  id: string;
  login: string;
  body: string;
  createdAt: string;
  commit?: string;
}

export interface Thread {
  id: string;
  path: string;
  line: number;
  isResolved: boolean;
  comments: Comment[];
}

export interface Issue {
  number: number;
  title?: string;
  body?: string;
  state?: string;
  labels?: string[];
  milestone?: string;
  blockedBy?: number[];
}

type Paging = { first?: number; last?: number; after?: string };

export class GitHub {
  pulls: Pull[] = [];
  issues: Issue[] = [];
  /** By commit, the names of the checks that fail there, with their logs. */
  failures = new Map<string, Record<string, string>>();
  permissions: Record<string, string> = { me: 'WRITE', reviewer: 'WRITE', reader: 'READ' };
  /** Sees each request first. It may answer in GitHub's place, or drop the answer once the request has had its effect. */
  intercept?: (request: string) => [number, string] | 'drop' | undefined;
  private serial = 0;
  private readonly nodes = new Map<string, () => object>();
  private readonly logs: string[] = [];
  readonly server = createServer(async (request, response) => {
    const body = await text(request);
    const intercepted = this.intercept?.(body);
    const reply = (status: number, content: unknown, type = 'application/json') =>
      response
        .writeHead(status, { 'content-type': type })
        .end(type === 'text/plain' ? content : JSON.stringify(content));
    if (Array.isArray(intercepted)) return reply(intercepted[0], { message: intercepted[1] });
    const job = /actions\/jobs\/(\d+)\/logs$/.exec(request.url!)?.[1];
    if (job) return reply(200, this.logs[Number(job) - 1], 'text/plain');
    if (request.url!.endsWith('/meta')) return reply(200, { installed_version: '3.20.0' });
    if (!request.url!.endsWith('/graphql')) return reply(404, { message: 'Not Found' });
    // Ralph was killed before it had given gh the query.
    if (body === '') return reply(400, { message: 'Problems parsing JSON' });
    const { query, variables } = JSON.parse(body);
    const result = await execute({
      schema,
      document: parse(query),
      variableValues: variables,
      rootValue: this.root,
    });
    return intercepted === 'drop' ? response.destroy() : reply(200, result);
  });

  /** `folder` holds `owner/cart.git` for the repository and each fork. */
  constructor(readonly folder: string) {}

  git(owner: string, ...args: string[]) {
    return execFileSync('git', ['-C', `${this.folder}/${owner}/cart.git`, ...args], {
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  headOf = (pull: Pull) => pull.merged?.head ?? this.git(pull.owner, 'rev-parse', pull.headRefName);

  newComment(login: string, body: string, commit?: string): Comment {
    const createdAt = new Date(1.7e12 + ++this.serial * 1000).toISOString();
    return { id: `C_${this.serial}`, login, body, createdAt, commit };
  }

  /** Never more than 20 at once, so that a few comments make several pages. */
  private page<Node>(all: Node[]) {
    return ({ first = 100, last, after = '0' }: Paging) => {
      const start = last ? Math.max(0, all.length - last) : Number(after ?? 0);
      const nodes = all.slice(start, start + Math.min(first, 20));
      const pageInfo = {
        hasNextPage: start + nodes.length < all.length,
        endCursor: String(start + nodes.length),
      };
      return { nodes, totalCount: all.length, pageInfo };
    };
  }

  private node<Fields extends object>(__typename: string, id: string, fields: () => Fields) {
    const make = () => ({ __typename, id, ...fields() });
    this.nodes.set(id, make);
    return make();
  }

  private commentNode = ({ id, login, body, createdAt, commit }: Comment) => ({
    id,
    body,
    createdAt,
    url: `https://${HOST}/shop/cart/pull/1#${id}`,
    author: { __typename: login.endsWith('[bot]') ? 'Bot' : 'User', login: login.replace('[bot]', '') },
    authorAssociation: login in this.permissions ? 'MEMBER' : 'NONE',
    authorCanPushToRepository: this.permissions[login] === 'WRITE',
    viewerDidAuthor: login === 'me',
    isMinimized: false,
    state: commit ? 'SUBMITTED' : 'COMMENTED',
    diffHunk: '@@ -0,0 +1 @@\n+line',
    originalCommit: commit && { oid: commit },
  });

  private commitNode(oid: string) {
    const checks = Object.entries(this.failures.get(oid) ?? {}).map(([name, log]) => ({
      __typename: 'CheckRun',
      name,
      conclusion: 'FAILURE',
      databaseId: this.logs.push(log),
    }));
    const statusCheckRollup = this.node('StatusCheckRollup', `S_${oid}`, () => ({
      contexts: this.page(checks),
    }));
    return { __typename: 'Commit', oid, statusCheckRollup };
  }

  private pullNode = (pull: Pull) =>
    this.node('PullRequest', `PR_${pull.number}`, () => ({
      ...pull,
      url: `https://${HOST}/shop/cart/pull/${pull.number}`,
      viewerDidAuthor: true,
      isCrossRepository: pull.owner !== 'shop',
      headRefOid: this.headOf(pull),
      headRepositoryOwner: { __typename: 'User', id: pull.owner, login: pull.owner },
      mergeCommit: pull.merged && { oid: pull.merged.commit },
      baseRef: () => ({ target: this.commitNode(this.git('shop', 'rev-parse', pull.baseRefName)) }),
      commits: this.page([{ commit: this.commitNode(this.headOf(pull)) }]),
      comments: this.page(pull.comments.map(this.commentNode)),
      reviews: this.page(pull.reviews.map(this.commentNode)),
      reviewThreads: this.page(
        pull.threads.map((thread) =>
          this.node('PullRequestReviewThread', thread.id, () => ({
            ...thread,
            originalLine: thread.line,
            diffSide: 'RIGHT',
            comments: this.page(thread.comments.map(this.commentNode)),
          })),
        ),
      ),
    }));

  private issueNode = ({
    number,
    title = `Issue ${number}`,
    body = '',
    state = 'OPEN',
    blockedBy = [],
  }: Issue): object => ({
    ...{ __typename: 'Issue', id: `I_${number}`, number, title, body, state },
    url: `https://${HOST}/shop/cart/issues/${number}`,
    repository: { nameWithOwner: 'shop/cart' },
    blockedBy: (paging: Paging) =>
      this.page(this.issues.filter((each) => blockedBy.includes(each.number)).map(this.issueNode))(paging),
  });

  private openIssues(labels: string[], milestone: string | undefined) {
    const matches = (issue: Issue) =>
      issue.state !== 'CLOSED' &&
      labels.every((label) => issue.labels?.includes(label)) &&
      (milestone ?? issue.milestone) === issue.milestone;
    return this.issues.filter(matches).reverse().map(this.issueNode);
  }

  private withinLimit(body: string) {
    if (body.length > 65_536) throw new Error('Body is too long (maximum is 65536 characters)');
    return body;
  }

  private pullWithId = (id: string) => this.pulls.find(({ number }) => id === `PR_${number}`)!;

  private readonly root = {
    viewer: { login: 'me' },
    node: ({ id }: { id: string }) => this.nodes.get(id)?.(),
    search: ({ query, ...paging }: Paging & { query: string }) => {
      const valuesOf = (key: string) =>
        Array.from(query.matchAll(new RegExp(`${key}:"?([\\w-]+)`, 'g')), ([, value]) => value);
      const found = this.openIssues(valuesOf('label'), valuesOf('milestone')[0]);
      return {
        ...this.page(found)({ ...paging, last: undefined, first: paging.first ?? paging.last }),
        issueCount: found.length,
      };
    },
    repository: ({ owner, name }: { owner: string; name: string }) => ({
      id: `R_${owner}`,
      name,
      owner: { __typename: 'Organization', id: owner, login: owner },
      url: `https://${HOST}/${owner}/${name}`,
      isInOrganization: true,
      sshUrl: `git@${HOST}:${owner}/${name}.git`,
      isPrivate: false,
      hasIssuesEnabled: true,
      hasWikiEnabled: false,
      mergeCommitAllowed: true,
      rebaseMergeAllowed: true,
      squashMergeAllowed: true,
      viewerPermission: this.permissions.me,
      defaultBranchRef: { name: 'main' },
      collaborators: ({ login }: { login: string }) => {
        if (this.permissions.me !== 'WRITE')
          throw new Error('Must have push access to view repository collaborators.');
        return { edges: this.permissions[login] ? [{ permission: this.permissions[login] }] : [] };
      },
      pullRequests: ({
        headRefName,
        states,
        ...paging
      }: Paging & { headRefName: string; states?: string[] }) =>
        this.page(
          this.pulls
            .filter((pull) => pull.headRefName === headRefName && (states?.includes(pull.state) ?? true))
            .reverse()
            .map(this.pullNode),
        )(paging),
      issueOrPullRequest: ({ number }: { number: number }) => {
        const issue = this.issues.find((each) => each.number === number);
        if (!issue)
          throw new Error(`Could not resolve to an issue or pull request with the number of ${number}.`);
        return this.issueNode(issue);
      },
    }),
    createPullRequest: ({ input }: { input: Record<string, string> }) => {
      const [headRefName, owner = 'shop'] = input.headRefName.split(':').reverse();
      const { title, baseRefName, draft } = input;
      const pull: Pull = {
        ...{
          number: this.pulls.length + 1,
          title,
          body: this.withinLimit(input.body),
          baseRefName,
          headRefName,
          owner,
        },
        ...{
          state: 'OPEN' as const,
          isDraft: Boolean(draft),
          mergeStateStatus: 'CLEAN',
          comments: [],
          reviews: [],
          threads: [],
        },
      };
      const pullRequest = this.pullNode(pull);
      this.pulls.push(pull);
      return { pullRequest };
    },
    updatePullRequest: ({ input }: { input: Record<string, string> }) => {
      this.pullWithId(input.pullRequestId).body = this.withinLimit(input.body);
      return {};
    },
    addComment: ({ input }: { input: Record<string, string> }) => {
      this.pullWithId(input.subjectId).comments.push(this.newComment('me', input.body));
      return {};
    },
    addPullRequestReviewThreadReply: ({ input }: { input: Record<string, string> }) => {
      const thread = this.pulls
        .flatMap(({ threads }) => threads)
        .find(({ id }) => id === input.pullRequestReviewThreadId)!;
      thread.comments.push(this.newComment('me', input.body, thread.comments[0].commit));
      return {};
    },
  };
}
