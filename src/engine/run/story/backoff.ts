/** How long Ralph waits out an outage or a usage limit. */
import type { AgentError } from '../../../agents/errors';
import type { Settings } from '../../../workspace/settings';

const MINUTE = 60_000;

const BACKOFF = {
  outage: { first: 2000, longest: 5 * MINUTE },
  'usage-limit': { first: 15_000, longest: 30 * MINUTE },
};

const LONGEST_LIMIT = 25 * 60 * MINUTE;

const MOST_LIMIT_TRIES = 60;

/** When to try again, or undefined when it is time to give up. */
export function nextTry(
  { maxOutageMinutes }: Pick<Settings, 'maxOutageMinutes'>,
  error: AgentError,
  since: number,
  tries: number,
  now = Date.now(),
): number | undefined {
  const isOutage = error.class === 'outage';
  const { first, longest } = BACKOFF[isOutage ? 'outage' : 'usage-limit'];
  if (!isOutage && tries >= MOST_LIMIT_TRIES) return undefined;
  // A stated time that keeps proving wrong earns a growing margin.
  if (error.resetsAt && error.resetsAt > now - MINUTE)
    return Math.max(now, error.resetsAt) + Math.min(1000 * 2 ** tries, longest);
  const giveUpAt = since + (isOutage ? maxOutageMinutes * MINUTE : LONGEST_LIMIT);
  return now < giveUpAt ? Math.min(giveUpAt, now + Math.min(first * 2 ** tries, longest)) : undefined;
}
