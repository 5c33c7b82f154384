import { CommanderError } from 'commander';
import { describeFault, isSystemError, RalphError } from '../base/errors';
import { RunEnd } from '../engine/protocol';
import { EXIT_CODES } from './exitCodes';
import { withHints } from './hints';
import { printError } from './output';
import { createProgram, EXIT_CODE } from './program';

const CANNOT_START = 2;

/** Carries out one `ralph` command, and returns its exit code. */
export async function runCommandLine(args: readonly string[]): Promise<number> {
  try {
    const program = createProgram();
    await program.parseAsync(args.length > 0 ? args : ['help'], { from: 'user' });
    return (program.getOptionValue(EXIT_CODE) as number | undefined) ?? 0;
  } catch (error) {
    return report(error);
  }
}

function report(error: unknown): number {
  if (error instanceof CommanderError) {
    // Commander has printed its own messages, but not those that a command throws.
    if (error.name === 'InvalidArgumentError') printError(`The number is not valid. ${error.message}`);
    return error.exitCode === 0 ? 0 : CANNOT_START;
  }
  if (error instanceof RunEnd || error instanceof RalphError) {
    printError(withHints(error));
    return error instanceof RunEnd ? EXIT_CODES[error.outcome] : CANNOT_START;
  }
  printError(
    isSystemError(error)
      ? `${error.message}. Once that is fixed, run Ralph again: no work is lost.`
      : describeFault(error),
  );
  return 1;
}
