#!/usr/bin/env node
import { runCommandLine } from './runCommandLine';

// A reader that goes away, such as `head`, must not take a run down with it.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

void runCommandLine(process.argv.slice(2)).then((code) => (process.exitCode = code));
