/** The one line that says how a run stands, for the status bar and the terminal. */
import { plainText } from '../../base/terminalText';
import { joinParts, oneLine, shorten } from '../../base/text';
import { formatDuration } from '../../base/time';
import type { AskedQuestion, JournalState, JournalView } from '../protocol/state';
import type { StoryRef } from '../protocol/values';
import { progressBar } from './format';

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

export function runStatus(
  {
    state,
    isLive,
    openQuestions,
  }: Pick<JournalView, 'state' | 'isLive'> & { openQuestions: AskedQuestion[] },
  now = Date.now(),
): RunStatus | undefined {
  const { run } = state;
  const question = openQuestions[0]?.question.message;
  // A run may ask before it has started.
  if (question && !isLive) return { phase: 'Paused', line: 'Paused · needs you', detail: question };
  if (!run) return undefined;
  const prdRecords = run.start.prds.flatMap((prd) => state.prds.get(prd) ?? []);
  const [done, total] = (['done', 'total'] as const).map((key) =>
    prdRecords.reduce((sum, prdRecord) => sum + prdRecord[key], 0),
  ) as [number, number];
  const tally = `${done}/${total} ${progressBar(done, total)}`;
  const elapsed = formatDuration(
    ((run.end ? Date.parse(run.end.time) : now) - Date.parse(run.start.time)) / 1000,
  );
  const status = (phase: RunPhase, detail: string, ...parts: string[]): RunStatus => ({
    phase,
    detail,
    line: joinParts([phase, ...parts]),
  });

  if (run.end) return status(ENDINGS[run.end.outcome], run.end.message, tally, elapsed);
  if (!isLive) return status('Error', 'The last run broke off. Run the loop to carry on.', tally);
  const running = [...run.running.values()];
  const titles = running.map(({ story, title }) => oneLine(plainText(`${story} ${title}`)));
  const held = run.held ?? question;
  if (held) return status('Paused', held, tally, 'needs you');
  if (run.waiting) {
    const until = new Date(run.waiting.until);
    return status(
      'Waiting',
      `${run.waiting.reason}. Ralph goes on at ${until.toLocaleString()}.`,
      tally,
      `${formatDuration((until.getTime() - now) / 1000)} left`,
    );
  }
  if (run.isPaused && running.length === 0)
    return status('Paused', 'The run waits for you to resume it.', tally, elapsed);
  const activity =
    titles.length > 1
      ? running.map(({ story }) => plainText(story)).join(', ')
      : (titles[0] ?? prdRecords.find(({ step }) => step)?.step ?? '');
  return status(
    'Running',
    titles.join('\n'),
    `${tally} ${shorten(activity, 40)}`.trim(),
    elapsed,
    run.isPaused ? 'pausing' : '',
  );
}

/** When the run that is at work will get to a story that the user has queued. */
export function whenTakenUp({ run }: JournalState, { prd }: StoryRef): string {
  const others = run && !run.end && !run.start.prds.includes(prd) ? run.start.prds : [];
  return others.length > 0
    ? `The run takes it up once it has finished ${others.join(', ')}.`
    : 'The run takes it from here, with its own agent and limits.';
}
