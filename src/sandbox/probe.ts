/** Starts the sandbox, and sees that it works. */
import { RalphError } from '../base/errors';
import { oneLine, shorten } from '../base/text';
import { runCommand } from '../process/run';
import { newRunId, Supervisor } from '../process/supervisor';
import { NOTHING_MORE } from '../workspace/configSchema';
import type { Project } from '../workspace/project';
import { sandboxObstacle } from './obstacle';
import type { SandboxOptions } from './sandbox';
import { openSandbox } from './sandbox';

/** Confines every further command of the supervisor, or throws where that cannot work. */
export async function startSandbox(options: SandboxOptions, signal: AbortSignal): Promise<void> {
  const { supervisor, project } = options;
  const obstacle = sandboxObstacle();
  if (obstacle) throw new RalphError(obstacle, { code: 'no-sandbox' });
  supervisor.sandbox = await openSandbox(options);

  let said = '';
  const { exitCode } = await runCommand({
    command: 'true',
    cwd: project.folder,
    supervisor,
    signal,
    timeoutSeconds: 60,
    onOutput: (text) => void (said += text),
  });
  signal.throwIfAborted();
  if (exitCode === 0) return;
  const hint = /namespace|uid map|RTM_NEWADDR|not permitted/i.test(said)
    ? ' It needs user namespaces, which Ubuntu 24.04 and Docker restrict by default: docs/sandbox.md says how to allow them.'
    : '';
  throw new RalphError(`The sandbox cannot start here: ${shorten(oneLine(said), 400)}${hint}`, {
    code: 'no-sandbox',
  });
}

export async function probeSandbox(project: Project): Promise<void> {
  const supervisor = new Supervisor(newRunId());
  try {
    await startSandbox(
      { project, extra: NOTHING_MORE, supervisor, onRefusal: () => undefined },
      new AbortController().signal,
    );
  } finally {
    supervisor.close();
  }
}
