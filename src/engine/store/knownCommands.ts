/**
 * An agent can write to the journal, so a command that is read back from it may not be the user's. Ralph
 * notes the user's own commands outside the repository, and asks about any other.
 */
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { unlessSystemError } from '../../base/errors';
import { readText, writeState } from '../../workspace/files';
import type { Overrides } from '../../workspace/overrides';
import type { Journal } from './journal';

/** What these overrides would let Ralph run, a line for each. */
function commandsIn({ agentCommand, agentArgs, checks, permissions }: Overrides): string[] {
  return [
    ...(agentCommand === undefined ? [] : [`Agent command: ${agentCommand}`]),
    ...(agentArgs?.length ? [`Agent arguments: ${JSON.stringify(agentArgs)}`] : []),
    ...(checks ? [`Checks: ${JSON.stringify(checks)}`] : []),
    ...(permissions === 'full' ? ['Permissions: full'] : []),
  ];
}

// Only a hash is noted, since a command may hold a key.
function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function notesPath({ dir }: Journal): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return join(
    XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), '.local/state'),
    'ralph',
    'commands',
    hashOf(dir),
  );
}

function knownHashes(journal: Journal): Set<string> {
  const notes = unlessSystemError(() => readText(notesPath(journal)));
  if (notes !== undefined) return new Set(notes.split('\n'));
  // The journal is older than the notes, or from another machine. Scripts rely on its checks being repeated.
  const checks = [...journal.state.prds.values()].flatMap(({ settings }) =>
    commandsIn({ checks: settings?.checks }),
  );
  return new Set(checks.map(hashOf));
}

export function rememberCommands(journal: Journal, overrides: Overrides): void {
  const hashes = new Set([...knownHashes(journal), ...commandsIn(overrides).map(hashOf)]);
  // Where the home folder is read-only, the user is asked later instead.
  unlessSystemError(() => writeState(notesPath(journal), [...hashes].join('\n')));
}

export function unknownCommands(journal: Journal, overrides: Overrides): string[] {
  const known = knownHashes(journal);
  return commandsIn(overrides).filter((command) => !known.has(hashOf(command)));
}
