#!/usr/bin/env node
/**
 * Runs the command's bundle with the bytecode that the build has left beside it, which saves a quarter of
 * the time of `ralph status`. Another version of Node refuses that bytecode, and compiles as usual.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

const filename = join(__dirname, 'command.js');
const bytecode = join(__dirname, 'command.bytecode');

// The bundle is ASCII, which is quicker to read as Latin-1.
const source = `(function (require, __filename, __dirname) {${readFileSync(filename, 'latin1')}\n})`;
const script = new Script(source, {
  filename,
  cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
});
if (process.env.RALPH_RECORD_BYTECODE)
  process.on('exit', () => writeFileSync(bytecode, script.createCachedData()));
(script.runInThisContext() as (...args: unknown[]) => void)(require, filename, __dirname);
