/** The repository on GitHub that a checkout's pull requests go to. */
import * as z from 'zod/mini';
import { tryParseJson } from '../base/json';
import { gh, type GhOptions } from './gh';

const text = z.string();

const viewSchema = z.object({
  url: text.check(z.regex(/^https?:\/\/[^/\s]+\/[\w.-]+\/[\w.-]+$/)),
  isInOrganization: z.nullish(z.boolean()),
  viewerPermission: z.nullish(text),
});

/** `owner/name`, in lower case, from any form of a remote's address. */
export function slugOf(url: string): string | undefined {
  return /^(?:\w+:\/\/[^/]+\/|[^/]+:(?!\/))([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url)?.[1]?.toLowerCase();
}

export function mayWrite(permission: string | null | undefined): boolean {
  return /^(?:WRITE|MAINTAIN|ADMIN)$/.test(permission ?? '');
}

export class GitHubRepository {
  readonly host: string;
  readonly owner: string;
  readonly name: string;

  private constructor(
    readonly view: z.output<typeof viewSchema>,
    private readonly options: GhOptions,
  ) {
    [, , this.host = '', this.owner = '', this.name = ''] = view.url.split('/');
  }

  /** gh chooses among the remotes, as it does for the user. Undefined if its answer names none. */
  static async find(options: GhOptions): Promise<GitHubRepository | undefined> {
    const args = ['repo', 'view', `--json=${Object.keys(viewSchema.shape).join()}`];
    const view = viewSchema.safeParse(
      tryParseJson(await gh(args, 'gh could not read the repository', options)),
    ).data;
    return view && new GitHubRepository(view, options);
  }

  get slug(): string {
    return `${this.owner}/${this.name}`.toLowerCase();
  }

  /** Every value goes as data on stdin, so no text can pass for a flag or a file's name. */
  async graphql(failure: string, query: string, variables: object): Promise<unknown> {
    const input = JSON.stringify({ query, variables });
    const args = ['api', 'graphql', `--hostname=${this.host}`, '--input=-'];
    return (
      tryParseJson(await gh(args, failure, { ...this.options, input })) as { data?: unknown } | undefined
    )?.data;
  }

  /** `fields` are the repository's, and may use `$value`. */
  async query(failure: string, fields: string, value: string): Promise<unknown> {
    const { owner, name } = this;
    const query = `query($owner: String!, $name: String!, $value: String!) { repository(owner: $owner, name: $name) { ${fields} } }`;
    return (
      (await this.graphql(failure, query, { owner, name, value })) as { repository?: unknown } | undefined
    )?.repository;
  }

  jobLog(id: number): Promise<string> {
    const args = [
      'api',
      `repos/${this.owner}/${this.name}/actions/jobs/${id}/logs`,
      `--hostname=${this.host}`,
    ];
    return gh(args, "gh could not read a check's log", this.options);
  }
}
