import { createRequire } from 'node:module';

/** The server is a bundle of its own beside this one, and reads its transport from the command line. */
export function lsp(): number {
  if (!process.argv.includes('--stdio')) process.argv.push('--stdio');
  createRequire(__filename)('./server.js');
  return 0;
}
