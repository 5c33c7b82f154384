/** The process of a background run. Its questions wait in the journal, for whichever editor or terminal looks next. */
import { checkoutAt } from '../../git/checkout';
import type { RunResult } from '../protocol/outcome';
import { RunEnd } from '../protocol/outcome';
import type { Question } from '../protocol/questions';
import { Journal } from '../store/journal';
import type { BackgroundJob } from './background';
import { start } from './start';

const controller = new AbortController();
const stop = (): void => controller.abort(new RunEnd('stopped', 'Stopped.'));
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, stop);
process.on('SIGHUP', () => undefined);

function tell(message: RunResult | 'started'): Promise<unknown> {
  return new Promise((done) => (process.connected ? process.send?.(message, done) : done(undefined)));
}

async function run({ project, request, acceptsDefaults, unasked }: BackgroundJob): Promise<void> {
  const journal = new Journal(() => checkoutAt(project.root));
  let hasStarted = false;
  journal.listen((event) => {
    if (hasStarted || event.type !== 'runStarted' || !journal.isLockedHere) return;
    hasStarted = true;
    // Its first warnings follow at once, and whoever started it should see them.
    setImmediate(() => void tell('started'));
  });
  const canAsk = ({ problem }: Question): boolean => hasStarted || !unasked.includes(problem.code);
  await tell(
    await start({ project, journal }, request, { signal: controller.signal, acceptsDefaults, canAsk }),
  );
}

process.on('message', (message: BackgroundJob | 'stop') =>
  message === 'stop' ? stop() : void run(message).then(() => process.exit()),
);
