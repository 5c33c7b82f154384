import { execa } from 'execa';
import { RalphError } from '../base/errors';
import { findOnPath } from '../workspace/programs';

const NEEDS_LOGIN = 4;

export function findGh(): string {
  const program = findOnPath('gh');
  if (program) return program;

  throw new RalphError(
    'This needs the GitHub CLI. Install it from https://cli.github.com, and run "gh auth login".',
  );
}

/** Runs the GitHub CLI, and returns what it prints. `failure` starts the message if it fails. */
export async function gh(
  args: string[],
  failure: string,
  options: { cwd: string; input?: string; signal?: AbortSignal },
): Promise<string> {
  const { cwd, input = '', signal } = options;
  const { failed, exitCode, stdout, stderr } = await execa(findGh(), args, {
    cwd,
    input,
    cancelSignal: signal,
    reject: false,
  });
  signal?.throwIfAborted();
  if (failed)
    throw new RalphError(
      `${failure}: ${exitCode === NEEDS_LOGIN ? 'you are not logged in. Run "gh auth login".' : stderr.trim()}`,
    );
  return stdout;
}
