/** Turns the sandbox on for a run or an operation. */
import { skipOtherHooks } from '../../../git/git';
import { startSandbox } from '../../../sandbox/probe';
import type { Refusal } from '../../../sandbox/refusals';
import { describeRefusal } from '../../../sandbox/refusals';
import type { SandboxLists } from '../../../workspace/configSchema';
import type { Settings } from '../../../workspace/settings';
import type { RepoSession } from '../../checkout/session';
import type { RunClient } from '../../protocol/requests';
import { Journal, noticeOnce } from '../../store/journal';
import { remember, unconfirmed } from '../../store/knownCommands';
import { askUser } from '../ask';

/** What the config adds to the sandbox, as far as the user has agreed to it. Without a client, nobody is asked. */
async function allowedLists(
  journal: Journal,
  { sandboxLists, isSandboxUsers }: Settings,
  client?: RunClient,
): Promise<SandboxLists> {
  const kinds = ['write', 'read', 'hosts'] as const;
  const lineOf = (kind: string, entry: string): string => `sandbox.${kind}: ${entry}`;
  const lines = kinds.flatMap((kind) => sandboxLists[kind].map((entry) => lineOf(kind, entry)));
  const details = isSandboxUsers ? unconfirmed(journal, lines) : [];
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
          { id: 'refuse', label: 'Run Without It' },
        ],
      },
    ));
  if (answer?.choice === 'allow') {
    remember(journal, details);
    return sandboxLists;
  }
  const confirmed = (kind: (typeof kinds)[number]): string[] =>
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
): Promise<string | undefined> {
  if (!settings.sandbox) return undefined;
  const extra = await allowedLists(journal, settings, client);
  const onRefusal = (refusal: Refusal): void =>
    noticeOnce({ journal }, describeRefusal(refusal), { code: 'sandbox-refused' });
  await startSandbox({ project, extra, supervisor, onRefusal }, signal);
  skipOtherHooks();
  return extra === settings.sandboxLists
    ? undefined
    : 'You turned the sandbox on, so what the config adds to it counts only once you have confirmed it, in a terminal or in the editor.';
}
