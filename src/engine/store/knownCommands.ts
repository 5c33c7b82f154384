/**
 * An agent can write to the journal, so a command that is read back from it may not be the user's. Ralph
 * notes the user's own commands outside the repository, and asks about any other.
 */
import { join } from 'node:path';
import { unlessSystemError } from '../../base/errors';
import { readText, writeState } from '../../workspace/files';
import type { Overrides } from '../../workspace/runOptions';
import { hashOf, secretsDir, userStateDir } from '../../workspace/userState';
import type { Journal } from './journal';
import { maskSecrets, noteSecretsIn } from '../../secrets/secrets';

/** What these overrides would let Ralph run, a line for each. */
export function commandsIn({
  agentCommand,
  acpCommand,
  agentArgs,
  checks,
  permissions,
  sandbox,
}: Overrides): string[] {
  return [
    ...(acpCommand === undefined ? [] : [`ACP command: ${acpCommand}`]),
    ...(sandbox === false ? ['Sandbox: off'] : []),
    ...(agentCommand === undefined ? [] : [`Agent command: ${agentCommand}`]),
    ...(agentArgs?.length ? [`Agent arguments: ${JSON.stringify(agentArgs)}`] : []),
    ...(checks ? [`Checks: ${JSON.stringify(checks)}`] : []),
    ...(permissions === 'full' ? ['Permissions: full'] : []),
  ];
}

function notesPath({ dir }: Journal): string {
  return join(userStateDir(), 'commands', hashOf(dir));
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
  remember(journal, commandsIn(overrides));
  const { agentCommand = [], acpCommand = [], agentArgs = [], checks = [] } = overrides;
  for (const text of [agentCommand, acpCommand, agentArgs, checks].flat()) {
    noteSecretsIn(text);
    const masked = maskSecrets(text);
    if (masked !== text) unlessSystemError(() => writeState(unmaskedPath(journal, masked), text, 0o600));
  }
}

function unmaskedPath({ dir }: Journal, masked: string): string {
  return join(secretsDir(), hashOf(`${dir}\n${masked}`));
}

/** The journal has each command with its keys masked. This puts them back. */
export function withSecrets(journal: Journal, overrides: Overrides): Overrides {
  const unmask = (_: string, value: unknown): unknown => {
    const text =
      typeof value === 'string' &&
      journal.isInRepository &&
      unlessSystemError(() => readText(unmaskedPath(journal, value)));
    if (!text) return value;
    noteSecretsIn(text);
    return text;
  };
  return JSON.parse(JSON.stringify(overrides), unmask) as Overrides;
}

export function remember(journal: Journal, lines: readonly string[]): void {
  const hashes = new Set([...knownHashes(journal), ...lines.map(hashOf)]);
  // Where the home folder is read-only, the user is asked later instead.
  unlessSystemError(() => writeState(notesPath(journal), [...hashes].join('\n')));
}

export function unconfirmed(journal: Journal, lines: readonly string[]): string[] {
  const known = knownHashes(journal);
  return lines.filter((line) => !known.has(hashOf(line)));
}
