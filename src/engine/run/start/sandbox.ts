/** Turns the sandbox on for a run or an operation, and lets the default give way where it would stop a first run. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listed } from '../../../base/text';
import { configuredPath } from '../../../sandbox/configuredPath';
import { startSandbox } from '../../../sandbox/probe';
import { NOTHING_MORE, type SandboxLists } from '../../../workspace/configSchema';
import type { Settings } from '../../../workspace/settings';
import type { RunClient } from '../../protocol/requests';
import type { RepoSession } from '../../session/session';
import { type Journal, notice, noticeOnce, type ProjectContext } from '../../store/journal';
import { remember, unconfirmed } from '../../store/knownCommands';
import { askUser } from '../ask';
import { Sandbox, outsideSandbox } from '../../../sandbox/sandbox';
import { confinementLine, droppedLine } from '../../../sandbox/summary';
import { droppedSandbox } from '../../protocol/runRecord';
import type { AgentLog } from '../../store/transcript';
import { writeState } from '../../../workspace/files';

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
  if (settings.sandbox === 'off') return [];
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

type Confinable = Pick<RepoSession, 'project' | 'journal' | 'settings' | 'supervisor' | 'signal' | 'agent'>;

/**
 * Returns the line that says what is confined. It throws where the sandbox is asked for and cannot work.
 * Work that `continues` the last run has no first checks, and goes without the sandbox if that run did.
 */
export async function confine(
  session: Confinable,
  continues: boolean,
  client?: RunClient,
): Promise<{ line: string; isDropped?: boolean }> {
  const { journal, settings, agent } = session;
  const extra = settings.sandbox === 'off' ? NOTHING_MORE : await allowedLists(journal, settings, client);
  const onRefusal = (message: string, story: string | undefined): void => {
    const [first, second] = journal.state.run?.running.values() ?? [];
    const id = story || (second ? undefined : first?.story);
    noticeOnce({ journal }, id ? `${id}: ${message}` : message, { code: 'sandbox-refused' });
  };
  const obstacle = await startSandbox({ ...session, extra, onRefusal });
  const { lastBuild } = journal.state;
  const [sandbox, earlier] = [yieldingSandbox(session), continues && lastBuild && droppedSandbox(lastBuild)];
  if (!sandbox || !earlier) return { line: confinementLine(settings.sandbox, agent, obstacle) };
  sandbox.isDropped = true;
  return { line: earlier, isDropped: true };
}

/** The sandbox, as long as it may still give way. */
function yieldingSandbox({ supervisor: { sandbox } }: Pick<RepoSession, 'supervisor'>): Sandbox | undefined {
  return sandbox instanceof Sandbox && sandbox.mayGiveWay ? sandbox : undefined;
}

function markPath({ dir }: Journal): string {
  return join(dir, 'confined');
}

/** From now on the project may hold an agent's code that has only ever run in the sandbox. */
export function noteConfinedWork({ journal, supervisor }: RepoSession): void {
  if (supervisor.sandbox?.covers('check')) writeState(markPath(journal), '');
}

/** For what runs before any agent. If it has fewer faults outside the sandbox, that gives way. */
export async function orWithoutSandbox<T>(
  session: RepoSession,
  log: AgentLog,
  cause: string,
  attempt: () => Promise<T>,
  judge: (result: T) => { faults: number; refusals?: readonly string[] },
): Promise<T> {
  const inside = await attempt();
  if (judge(inside).faults === 0 || !yieldingSandbox(session)) return inside;
  if (existsSync(markPath(session.journal))) {
    log.line(
      'That ran in the sandbox. An agent has worked here, so Ralph tries it outside only with --no-sandbox',
    );
    return inside;
  }
  log.line('Trying that outside the sandbox');
  const outside = await outsideSandbox(attempt);
  if (judge(outside).faults >= judge(inside).faults) return inside;
  // It may be flaky, or may only have needed to download something once.
  log.line('Trying it in the sandbox once more');
  const again = await attempt();
  const sandbox = yieldingSandbox(session);
  if (judge(again).faults <= judge(outside).faults || !sandbox) return again;
  sandbox.isDropped = true;
  notice(session, droppedLine(cause, judge(again).refusals), { code: 'sandbox-dropped' });
  return outside;
}
