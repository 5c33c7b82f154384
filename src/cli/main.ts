#!/usr/bin/env node
import { CommanderError } from 'commander';
import { describeFault, isSystemError, RalphError } from '../base/errors';
import { RunEnd } from '../engine/protocol';
import { EXIT_CODES } from './exitCodes';
import { withHints } from './hints';
import { printError } from './output';
import { createProgram } from './program';

const CANNOT_START = 2;

// A reader that goes away, such as `head`, must not take a run down with it.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

const args = process.argv.slice(2);
createProgram()
  .parseAsync(args.length > 0 ? args : ['help'], { from: 'user' })
  .catch((error: unknown) => {
    if (error instanceof CommanderError) {
      // Commander has printed its own messages, but not those that a command throws.
      if (error.name === 'InvalidArgumentError') printError(`The number is not valid. ${error.message}`);
      process.exitCode = error.exitCode === 0 ? 0 : CANNOT_START;
    } else if (error instanceof RunEnd || error instanceof RalphError) {
      printError(withHints(error));
      process.exitCode = error instanceof RunEnd ? EXIT_CODES[error.outcome] : CANNOT_START;
    } else {
      printError(
        isSystemError(error)
          ? `${error.message}. Once that is fixed, run Ralph again: no work is lost.`
          : describeFault(error),
      );
      process.exitCode = 1;
    }
  });
