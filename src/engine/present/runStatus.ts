/** The one line that says how a run stands, for the status bar and the terminal. */
import { plainText } from '../../base/terminalText';
import { joinParts, oneLine, shorten } from '../../base/text';
import { formatDuration, timeText } from '../../base/time';
import type { AskedQuestion, JournalState, JournalView } from '../protocol/state';
import type { StoryRef } from '../protocol/values';
import { progressBar } from './format';
import type { PrdView } from './prdView';
import { currentEnding, storiesIn, summaryOf } from './prdView';
import { countDone, workState } from './stories';

export type RunPhase = 'Running' | 'Paused' | 'Waiting' | 'Completed' | 'Error' | 'Stopped';

export interface RunStatus {
  phase: RunPhase;
  line: string;
  /** More about it, in whole sentences. */
  detail: string;
}

const ENDINGS = {
  complete: 'Completed',
  failed: 'Error',
  'not-started': 'Error',
  unfinished: 'Stopped',
  stopped: 'Stopped',
} as const;

/** `prds` are those of the latest run. */
export function runStatus(
  {
    state,
    isLive,
    openQuestions,
  }: Pick<JournalView, 'state' | 'isLive'> & { openQuestions: AskedQuestion[] },
  prds: readonly PrdView[],
  now = Date.now(),
): RunStatus | undefined {
  const { run } = state;
  const question = openQuestions[0]?.question.message;
  // A run may ask before it has started.
  if (question && !isLive) return { phase: 'Paused', line: 'Paused · needs you', detail: question };
  if (!run) return undefined;
  const stories = prds.flatMap((prd) => prd.stories);
  const [done, total] = [countDone(stories), stories.length];
  const tally = `${done}/${total} ${progressBar(done, total)}`;
  const elapsed = formatDuration(
    ((run.end ? Date.parse(run.end.time) : now) - Date.parse(run.start.time)) / 1000,
  );
  const status = (phase: RunPhase, detail: string, ...parts: string[]): RunStatus => ({
    phase,
    detail,
    line: joinParts([phase, ...parts]),
  });

  const ending = currentEnding(state, prds);
  if (ending) return status(ENDINGS[ending.outcome], ending.message, tally, elapsed);
  if (run.end) return status(phaseOf(prds), summaryOf(prds), tally);
  if (!isLive) return status('Error', 'The last run ended unexpectedly. Run the loop to continue.', tally);
  const running = [...run.running.values()];
  const titles = running.map(({ story, title }) => oneLine(plainText(`${story} ${title}`)));
  const held = run.held ?? question;
  if (held) return status('Paused', held, tally, 'needs you');
  if (run.waiting) {
    const until = new Date(run.waiting.until);
    return status(
      'Waiting',
      `${run.waiting.reason}. Ralph continues at ${timeText(run.waiting.until)}.`,
      tally,
      `${formatDuration((until.getTime() - now) / 1000)} left`,
    );
  }
  if (run.isPaused && running.length === 0)
    return status('Paused', 'The run waits for you to resume it.', tally, elapsed);
  const activity =
    titles.length > 1
      ? running.map(({ story }) => plainText(story)).join(', ')
      : (titles[0] ?? prds.find(({ record }) => record?.step)?.record?.step ?? '');
  return status(
    'Running',
    titles.join('\n'),
    `${tally} ${shorten(activity, 40)}`.trim(),
    elapsed,
    run.isPaused ? 'pausing' : '',
  );
}

function phaseOf(prds: readonly PrdView[]): RunPhase {
  if (storiesIn(prds, 'failed').length > 0) return 'Error';
  const isSettled = ({ stories }: PrdView): boolean =>
    stories.every((view) => ['done', 'skipped'].includes(workState(view)));
  return prds.every(isSettled) ? 'Completed' : 'Stopped';
}

/** When the run that is at work will get to a story that the user has queued. */
export function whenTakenUp({ run }: JournalState, { prd }: StoryRef): string {
  const others = run && !run.end && !run.start.prds.includes(prd) ? run.start.prds : [];
  return others.length > 0
    ? `The current run builds it once it has finished ${others.join(', ')}.`
    : 'The current run builds it next, with its own agent and limits.';
}
