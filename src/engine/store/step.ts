import type { Journal } from './journal';
import { Transcript } from './transcript';

/** Work outside any story, with a transcript of its own that the terminal shows. */
export async function inStep<T>(
  run: { id: string; journal: Journal },
  prd: string,
  step: string,
  work: (log: Transcript) => Promise<T>,
): Promise<T> {
  const log = new Transcript(run.journal.dir, run.id, step.toLowerCase());
  run.journal.append({ type: 'stepStarted', prd, step, log: log.name });
  try {
    return await work(log);
  } finally {
    log.close();
    run.journal.append({ type: 'stepEnded', prd, log: log.name });
  }
}
