/** Turns the sandbox on for a run or an operation. */
import { existsSync } from 'node:fs';
import { listed } from '../../../base/text';
import { configuredPath } from '../../../sandbox/configuredPath';
import { startSandbox } from '../../../sandbox/probe';
import { describeRefusal, type Refusal } from '../../../sandbox/refusals';
import type { SandboxLists } from '../../../workspace/configSchema';
import type { Settings } from '../../../workspace/settings';
import type { RunClient } from '../../protocol/requests';
import type { RepoSession } from '../../session/session';
import { type Journal, noticeOnce, type ProjectContext } from '../../store/journal';
import { remember, unconfirmed } from '../../store/knownCommands';
import { askUser } from '../ask';

const KINDS = ['write', 'read', 'hosts'] as const;

function lineOf(kind: string, entry: string): string {
  return `sandbox.${kind}: ${entry}`;
}

function unconfirmedLines(journal: Journal, { sandboxLists, isSandboxUsers }: Settings): string[] {
  const lines = KINDS.flatMap((kind) => sandboxLists[kind].map((entry) => lineOf(kind, entry)));
  return isSandboxUsers ? unconfirmed(journal, lines) : [];
}

/** What the config adds to the sandbox to no effect. */
export function sandboxWarnings({ project, journal }: ProjectContext, settings: Settings): string[] {
  const open = unconfirmedLines(journal, settings);
  const missing = settings.sandboxLists.write.filter((entry) => !existsSync(configuredPath(project, entry)));
  return [
    open.length > 0 &&
      `The sandbox does not allow ${listed(open)} until you confirm that. Start a run in a terminal or in the editor, and Ralph asks you.`,
    missing.length > 0 &&
      `The sandbox can only allow writes to what exists. Create ${listed(missing)} first.`,
  ].flatMap((warning) => (warning ? warning : []));
}

/** What the config adds to the sandbox, as far as the user has agreed to it. Without a client, nobody is asked. */
async function allowedLists(journal: Journal, settings: Settings, client?: RunClient): Promise<SandboxLists> {
  const { sandboxLists } = settings;
  const details = unconfirmedLines(journal, settings);
  if (details.length === 0) return sandboxLists;

  const answer =
    client &&
    (await askUser(
      { journal, client },
      {
        problem: { code: 'widens-sandbox' },
        message: "The project's config asks for more than the sandbox allows by default:",
        details,
        choices: [
          { id: 'allow', label: 'Allow' },
          { id: 'refuse', label: 'Do Not Allow' },
        ],
      },
    ));
  if (answer?.choice === 'allow') {
    remember(journal, details);
    return sandboxLists;
  }
  const confirmed = (kind: (typeof KINDS)[number]): string[] =>
    sandboxLists[kind].filter((entry) => !details.includes(lineOf(kind, entry)));
  return { write: confirmed('write'), read: confirmed('read'), hosts: confirmed('hosts') };
}

/** Returns what the user should be told. It throws where the sandbox is asked for and cannot work. */
export async function confineIfAsked(
  {
    project,
    journal,
    settings,
    supervisor,
    signal,
  }: Pick<RepoSession, 'project' | 'journal' | 'settings' | 'supervisor' | 'signal'>,
  client?: RunClient,
): Promise<string[]> {
  if (!settings.sandbox) return [];
  const extra = await allowedLists(journal, settings, client);
  const onRefusal = (refusal: Refusal): void =>
    noticeOnce({ journal }, describeRefusal(refusal), { code: 'sandbox-refused' });
  await startSandbox({ project, extra, supervisor, onRefusal }, signal);
  return sandboxWarnings({ project, journal }, settings);
}
