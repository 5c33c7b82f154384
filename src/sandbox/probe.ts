/** Starts the sandbox, and sees that it works. */
import { sandboxObstacle } from './obstacle';
import type { Settings } from '../workspace/settings';
import type { Project } from '../workspace/project';
import { NOTHING_MORE } from '../workspace/configSchema';
import { Supervisor, newRunId } from '../process/supervisor';
import { runCommand } from '../process/run';
import { asSentence, shorten, oneLine } from '../base/text';
import { RalphError } from '../base/errors';
import { Sandbox, type SandboxOptions } from './sandbox';

export interface SandboxStart extends Pick<SandboxOptions, 'project' | 'extra' | 'onRefusal'> {
  settings: Pick<Settings, 'sandbox' | 'isSandboxDefault'>;
  supervisor: Supervisor;
  signal: AbortSignal;
}

/** Confines the supervisor's further commands. Returns why the default cannot. Throws if the user has asked for it. */
export async function startSandbox({
  settings,
  supervisor,
  signal,
  ...options
}: SandboxStart): Promise<string | undefined> {
  const { sandbox: mode, isSandboxDefault: isDefault } = settings;
  if (mode === 'off') return undefined;
  const sandbox = new Sandbox({ ...options, mode, isDefault, scratch: () => supervisor.scratch() });
  supervisor.sandbox = sandbox;
  const obstacle = sandboxObstacle(mode) ?? (await probe(supervisor, signal));
  if (obstacle && !isDefault) throw new RalphError(obstacle, { code: 'no-sandbox' });
  sandbox.isDropped = obstacle !== undefined;
  return obstacle;
}

async function probe(supervisor: Supervisor, signal: AbortSignal): Promise<string | undefined> {
  let said = '';
  const { exitCode } = await runCommand({
    command: 'true',
    cwd: supervisor.scratch(),
    grants: { role: 'check' },
    supervisor,
    signal,
    timeoutSeconds: 60,
    onOutput: (text) => void (said += text),
  });
  signal.throwIfAborted();
  if (exitCode === 0) return undefined;
  const hint = /namespace|uid.map|setgroups|RTM_NEWADDR|not permitted|permission denied/i.test(said)
    ? ' It needs user namespaces, which Ubuntu 24.04 and Docker restrict by default: docs/sandbox.md says how to allow them.'
    : '';
  return `The sandbox cannot start here: ${asSentence(shorten(oneLine(said), 400))}${hint}`;
}

/** The same, for `doctor`. */
export async function probeSandbox(
  project: Project,
  settings: SandboxStart['settings'],
): Promise<string | undefined> {
  const supervisor = new Supervisor(newRunId());
  const { signal } = new AbortController();
  try {
    return await startSandbox({
      project,
      settings,
      extra: NOTHING_MORE,
      supervisor,
      signal,
      onRefusal: () => undefined,
    });
  } finally {
    supervisor.close();
  }
}
