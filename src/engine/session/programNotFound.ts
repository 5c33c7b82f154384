/** A check or a git hook whose program is missing. That is a fault of the machine, which no agent should be paid to find. */
import { lastLines } from '../../agents/call';
import { RalphError } from '../../base/errors';
import type { LoggedResult } from './session';

// As sh, bash, zsh, cmd, env and Python say it.
const NOT_FOUND =
  /([\w./@-]+): (?:command )?not found|command not found: (\S+)|'([^']+)' is not recognized as|env: \W?([\w.-]+)\W?: No such file|: No module named (\w+)$/m;

/** The program that a failed command could not find, going by what it printed. */
export function programNotFound({
  exitCode,
  output,
}: Pick<LoggedResult, 'exitCode' | 'output'>): string | undefined {
  const program = NOT_FOUND.exec(output)?.slice(1).find(Boolean);
  // Package managers and make pass on exit codes of their own.
  const isLast = lastLines(output, 8).some(
    (line) => NOT_FOUND.test(line) && /sh: |env: |make|not recognized|python/.test(line),
  );
  return exitCode === 127 ? (program ?? 'a program') : exitCode !== 0 && isLast ? program : undefined;
}

/** `what` is the check or the hook. */
export function cannotStartError(what: string, program: string): RalphError {
  const fix = /^(?:pnpm|yarn)$/.test(program)
    ? `Run "corepack enable", or install ${program}.`
    : 'Install it. If it comes with the project\'s packages, declare it there, or put the command that installs it under "worktree.setup" in the config.';
  return new RalphError(`${what} cannot start, because ${program} was not found. ${fix}`, {
    code: 'cannot-start',
  });
}
