/** Runs the GitHub CLI, and puts its failures in plain words. */
import { execa } from 'execa';
import type * as z from 'zod/mini';
import { RalphError } from '../base/errors';
import { plainText } from '../base/terminalText';
import { asSentence, oneLine, shorten } from '../base/text';
import { findOnPath } from '../workspace/programs';
import { maskSecrets } from '../secrets/secrets';

const NEEDS_LOGIN = 4;
const TIMEOUT_MS = 120_000;

export interface GhOptions {
  cwd: string;
  input?: string;
  signal?: AbortSignal;
}

export function findGh(): string {
  const program = findOnPath('gh');
  if (program) return program;
  throw new RalphError(
    'This needs the GitHub CLI. Install it from https://cli.github.com, and run "gh auth login".',
  );
}

/** Returns what it prints. `failure` starts the message if it fails. */
export async function gh(
  args: string[],
  failure: string,
  { cwd, input = '', signal }: GhOptions,
): Promise<string> {
  const { failed, exitCode, timedOut, stdout, stderr } = await execa(findGh(), args.map(maskSecrets), {
    cwd,
    input: maskSecrets(input),
    env: {
      GH_PROMPT_DISABLED: '1',
      GH_NO_UPDATE_NOTIFIER: '1',
      GH_FORCE_TTY: undefined,
      CLICOLOR_FORCE: undefined,
      NO_COLOR: '1',
    },
    cancelSignal: signal,
    timeout: TIMEOUT_MS,
    reject: false,
  });
  signal?.throwIfAborted();
  if (!failed) return stdout;
  const cause = asSentence(shorten(oneLine(plainText(stderr)), 500) || 'it gave no reason');
  if (/known GitHub host|no git remotes/.test(stderr))
    throw new RalphError(`${failure}: ${cause}`, { code: 'not-github' });
  if (exitCode === NEEDS_LOGIN || /HTTP 401|Bad credentials/.test(stderr))
    throw new RalphError(
      `${failure}: you are not logged in, or your login has expired. Run "gh auth login".`,
    );
  if (/rate limit|HTTP 429|submitted too quickly/i.test(stderr))
    throw new RalphError(`${failure}: GitHub's rate limit is reached. Try again later.`, {
      code: 'rate-limit',
    });
  if (timedOut || /HTTP 5\d\d|error connecting|dial (?:tcp|unix)|timeout|connection re|\bEOF\b/i.test(stderr))
    throw new RalphError(`${failure}: GitHub does not answer. Try again later. gh says: ${cause}`, {
      code: 'remote-failed',
    });
  throw new RalphError(`${failure}: ${cause}`);
}

export function readAnswer<Schema extends z.ZodMiniType>(schema: Schema, json: unknown): z.output<Schema> {
  const { success, data } = schema.safeParse(json);
  if (!success) throw new RalphError('gh gave an answer that Ralph cannot read. Update gh, and try again.');
  return data;
}
