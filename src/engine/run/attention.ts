/** Tells the user's `on-attention.sh` whenever the run needs a person, and when it ends. */
import { hasProblem } from '../../base/errors';
import { Mutex } from '../../base/mutex';
import { plainText } from '../../base/terminalText';
import { oneLine, shorten } from '../../base/text';
import { maskSecrets } from '../../secrets/secrets';
import type { JournalEntry } from '../protocol/events';
import type { RunEnding } from '../protocol/outcome';
import type { RunOutcome } from '../protocol/values';
import { notice } from '../store/journal';
import { Transcript } from '../store/transcript';
import type { Run } from './context';
import { runHook } from './hooks';

const LONGEST_MS = 60_000;
const AFTER_STOP_MS = 3000;

function messageFor(event: JournalEntry): string | undefined {
  if (event.type === 'storyNeedsReview')
    return `${event.story} ${event.awaits === 'start' ? 'waits for your go-ahead' : 'needs your review'}.`;
  // A story that waits has had its message.
  if (event.type === 'questionAsked' && !('story' in event.question.problem)) return event.question.message;
  return event.type === 'notice' && hasProblem(event, 'long-wait') ? event.message : undefined;
}

/** Returns the function that sends the last message, and waits for the hook. */
export function callForAttention(run: Run): (ending: RunEnding) => Promise<void> {
  if (!run.templates.hooks.has('on-attention')) return () => Promise.resolve();
  const calls = new Mutex();
  const call = (message: string, outcome?: RunOutcome): Promise<void> =>
    calls.run(async () => {
      const log = new Transcript(run.journal.dir, run.id, 'on-attention');
      const env = {
        RALPH_RUN_ID: run.id,
        RALPH_PRD_PATH: run.request.prds[0],
        RALPH_OUTCOME: outcome,
        RALPH_MESSAGE: shorten(oneLine(plainText(maskSecrets(message))), 300),
      };
      // It runs after a stop too, but must not hold that up for long.
      const cutOff = new AbortController();
      const endSoon = (): void => void setTimeout(() => cutOff.abort(), AFTER_STOP_MS).unref();
      if (run.signal.aborted) endSoon();
      else run.signal.addEventListener('abort', endSoon, { signal: cutOff.signal });
      const timer = setTimeout(() => cutOff.abort(), LONGEST_MS);
      const { signal } = cutOff;
      await runHook(run, 'on-attention', { cwd: run.project.folder, env, log, signal })
        .catch(() => notice(run, 'The hook on-attention.sh did not finish in time.'))
        .finally(() => log.close());
      clearTimeout(timer);
    });
  const unlisten = run.journal.listen((event) => {
    const message = messageFor(event);
    if (message) void call(message);
  });
  return ({ message, outcome }) => {
    unlisten();
    return call(message, outcome);
  };
}
