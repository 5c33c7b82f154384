/** The process that starts the app and has each visit replayed. A visit is an agent's code, so it runs in another process still. */
import { type ChildProcess, fork } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readText } from '../workspace/files';
import type { JobResult, PlannedVisit, Trouble, VisitJob, VisitResult } from './job';
import { startApp } from './startApp';

const job = JSON.parse(readText(process.argv[2] ?? '') ?? '') as VisitJob;

class Visitor {
  private child?: ChildProcess;

  /** The browser starts while the app does. */
  warmUp(): ChildProcess {
    return (this.child ??= fork(join(__dirname, 'visitor.js'), [job.browser], {
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      execArgv: [],
    }));
  }

  async visit(url: string, visit: PlannedVisit): Promise<VisitResult | Trouble> {
    const child = this.warmUp();
    const failed = (error: string): VisitResult => ({
      name: visit.name,
      error,
      pageErrors: [],
      console: [],
      milliseconds: 0,
    });
    let timer: NodeJS.Timeout | undefined;
    const ended = new Promise<string>((done) => {
      child.once('exit', () => done('It has ended its own process.'));
      timer = setTimeout(
        () => done(`It did not end within ${job.timeoutSeconds} seconds.`),
        job.timeoutSeconds * 1000,
      );
    });
    const answered = new Promise<VisitResult | Trouble>((done) => child.once('message', done));
    child.send({ url, visit }, () => undefined);
    const result = await Promise.race([answered, ended]);
    clearTimeout(timer);
    child.removeAllListeners('exit');
    if (typeof result !== 'string') return result;
    child.kill('SIGKILL');
    this.child = undefined;
    return failed(result);
  }

  /** The browser's profile goes with it. */
  async close(): Promise<void> {
    const { child } = this;
    if (!child?.connected) return;
    child.disconnect();
    await Promise.race([new Promise((done) => child.once('exit', done)), sleep(2000)]);
  }
}

async function run(visitor: Visitor): Promise<JobResult> {
  if (job.visits.length > 0) visitor.warmUp();
  const visits: VisitResult[] = [];
  let app = await startApp(job);
  let isUsed = false;
  for (const visit of job.visits) {
    if ('kind' in app) break;
    let result = await visitor.visit(app.url, visit);
    // An earlier visit may have left something in the app, or have ended it.
    if (isUsed && 'name' in result && result.error !== undefined) {
      await app.stop();
      app = await startApp(job);
      if ('kind' in app) break;
      result = await visitor.visit(app.url, visit);
    }
    if ('kind' in result) return { visits, trouble: result };
    const trouble = app.trouble();
    if (trouble?.kind === 'port-taken') return { visits: [], trouble };
    visits.push(
      trouble ? { ...result, error: [result.error, trouble.message].filter(Boolean).join('\n') } : result,
    );
    isUsed ||= visit.script !== undefined;
  }
  // Ralph ends the app, with all else that this process has started.
  return { visits, trouble: 'kind' in app ? app : undefined };
}

const visitor = new Visitor();
void run(visitor).then(async (result) => {
  writeFileSync(job.results, JSON.stringify(result));
  await visitor.close();
  process.exit(0);
});
