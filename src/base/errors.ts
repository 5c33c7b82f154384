/** An error whose message is written for the person: it names the cause and the way out. */
export class RalphError extends Error {}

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
