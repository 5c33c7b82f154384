/** Starts a run in a process of its own, which outlives the terminal or the window. */
import { fork } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { QUESTION_CODES } from '../../base/problem';
import type { Project } from '../../workspace/project';
import type { RunResult } from '../protocol/outcome';
import type { RunClient, RunRequest } from '../protocol/requests';
import { confirmStart, orRefusal } from '../run/run';
import { ensureRepository } from '../run/start/prepare';
import type { ProjectContext } from '../store/journal';

export interface BackgroundJob {
  project: Project;
  request: RunRequest;
  acceptsDefaults?: boolean;
  /** Before the run starts, the questions that its starter cannot put to anybody. */
  unasked: string[];
}

/** Resolves once the run is under way. A result means that it has not started, or has ended already. */
export async function startInBackground(
  context: ProjectContext,
  request: RunRequest,
  client: RunClient,
): Promise<RunResult | undefined> {
  const { project, journal } = context;
  let hasStarted = false as boolean;
  const result = await orRefusal(client, async () => {
    await confirmStart({ ...context, client, request });
    await ensureRepository({ ...context, client, request });

    mkdirSync(journal.dir, { recursive: true });
    const logPath = join(journal.dir, 'background.log');
    const log = openSync(logPath, 'w');
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
    const child = fork(join(__dirname, 'background.js'), {
      cwd: project.folder,
      env,
      execArgv: [],
      detached: true,
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    const unasked = QUESTION_CODES.filter(
      (code) => !client.canAsk({ problem: { code }, message: '', choices: [] }),
    );
    child.send({
      project,
      request: { ...request, isBackground: true },
      acceptsDefaults: client.acceptsDefaults,
      unasked,
    } satisfies BackgroundJob);

    const stop = (): void => void child.send('stop');
    client.signal.addEventListener('abort', stop);
    const answer = await new Promise<RunResult | 'started' | undefined>((done) => {
      child
        .once('message', done)
        .once('disconnect', done)
        .once('error', () => done(undefined));
    });
    client.signal.removeEventListener('abort', stop);
    if (child.connected) child.disconnect();
    child.unref();

    if (!answer)
      throw new RalphError(`The background process ended before the run began. Its output is in ${logPath}.`);
    journal.sync();
    hasStarted = answer === 'started';
    return answer === 'started' ? { outcome: 'unfinished', message: '', hasStarted } : answer;
  });
  return hasStarted ? undefined : result;
}
