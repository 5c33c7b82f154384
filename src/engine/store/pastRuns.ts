import { readBytes } from '../../workspace/files';
import { type EventOf, parseEntries } from '../protocol/events';
import type { RunRecord } from '../protocol/runRecord';
import { JournalState } from '../protocol/state';
import type { Journal } from './journal';

/** One run on its own, as things stood when it ended. */
export interface PastRun {
  run: RunRecord;
  state: JournalState;
}

/** The newest runs that are wanted, newest first. Only their lines are parsed. */
export function readPastRuns(
  journal: Journal,
  isWanted: (start: EventOf<'runStarted'>) => boolean,
  most = Infinity,
): PastRun[] {
  const bytes = (journal.isInRepository && readBytes(journal.path)) || Buffer.alloc(0);
  const found: PastRun[] = [];
  for (let end = bytes.length; end > 0 && found.length < most;) {
    const mark = bytes.lastIndexOf('"type":"runStarted"', end - 1);
    if (mark < 0) break;
    const begin = bytes.lastIndexOf(0x0a, mark) + 1;
    const [start] = parseEntries(bytes.toString('utf8', begin, bytes.indexOf(0x0a, mark)));
    if (start?.type === 'runStarted' && isWanted(start)) {
      const state = new JournalState();
      for (const event of parseEntries(bytes.toString('utf8', begin, end)))
        if (!state.run?.end || event.type === 'notice') state.apply(event);
      if (state.run) found.push({ run: state.run, state });
    }
    end = begin;
  }
  return found;
}
