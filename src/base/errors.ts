import type { Problem } from './problem';

/** An error whose message is written for the user: it names the cause and what to do. */
export class RalphError extends Error {
  readonly problems: Problem[];

  constructor(message: string, ...problems: Problem[]) {
    super(message);
    this.problems = problems;
  }
}

export function hasProblem(
  { problems }: { problems?: readonly Problem[] },
  ...codes: Problem['code'][]
): boolean {
  return problems?.some(({ code }) => codes.includes(code)) ?? false;
}

/** One error that names them all. */
export function combineErrors(errors: readonly RalphError[]): RalphError {
  const list = errors.map(({ message }) => `- ${message.replaceAll('\n', '\n  ')}`);
  const message =
    errors.length === 1 ? (errors[0]?.message ?? '') : ['Ralph cannot start:', ...list].join('\n');
  return new RalphError(message, ...errors.flatMap(({ problems }) => problems));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Runs a file operation, and gives undefined where the file is not there. */
export function unlessMissing<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Gives undefined in place of a `RalphError`, for a caller that has no use for its message. */
export function ifPossible<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (error instanceof RalphError) return undefined;
    throw error;
  }
}

/** Gives undefined where the system refuses: the file has gone, the process has ended, or it is not ours. */
export function unlessSystemError<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** It comes from the operating system, and is no mistake in Ralph's own code. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}

/** For an error that nothing expected. */
export function describeFault(error: unknown): string {
  return `Ralph has hit a fault of its own: ${(error instanceof Error && error.stack) || String(error)}`;
}
