import { expect, test } from 'vitest';
import type { AgentError } from '../../../src/agents/errors';
import { nextTry } from '../../../src/engine/run/story/backoff';

const MINUTE = 60_000;
const SETTINGS = { maxOutageMinutes: 10 };

/** The seconds between one try and the next, until Ralph gives up. */
function waits(error: Omit<AgentError, 'message'>) {
  const seconds = [];
  for (
    let now = 0, next;
    (next = nextTry(SETTINGS, { ...error, message: '' }, 0, seconds.length, now));
    now = next
  )
    seconds.push((next - now) / 1000);
  return seconds;
}

const total = (seconds: number[]) => seconds.reduce((sum, each) => sum + each) * 1000;

test('an outage is tried at doubling intervals, for exactly the time that is set', () => {
  expect(waits({ class: 'outage' })).toEqual([2, 4, 8, 16, 32, 64, 128, 256, 90]);
});

test('a usage limit with no reset time is tried at least twice an hour, for 25 hours', () => {
  const seconds = waits({ class: 'usage-limit' });
  expect([seconds[0], Math.max(...seconds), total(seconds)]).toEqual([15, 1800, 25 * 60 * MINUTE]);
});

test('a stated reset is waited for, and one that proves wrong gets a growing margin', () => {
  expect(waits({ class: 'usage-limit', resetsAt: 60 * MINUTE }).slice(0, 4)).toEqual([3601, 2, 4, 8]);
});
