/** What a check's run means, given how its tests did before the story. */
import { firstBytes } from '../../agents/promptText';
import { plainText } from '../../base/terminalText';
import { count, oneLine, shorten } from '../../base/text';
import {
  isFailed,
  isPassed,
  keyOf,
  nameOf,
  type TestResult,
  unitOf,
  unmatched,
} from '../../testRunners/results';
import type { CheckResult } from '../protocol/values';
import type { CheckOutput, Suite } from './runCheck';

export interface JudgedCheck extends CheckOutput {
  outcome: CheckResult['outcome'];
  /** The tests for which it has failed. */
  blamed: TestResult[];
}

/** What a story's checks are compared with. */
export interface OldTests {
  suite: Suite;
  hasChanged: (test: TestResult) => boolean;
}

export function judgeCheck(
  check: CheckOutput,
  before: readonly TestResult[],
  isExcused: boolean,
): JudgedCheck {
  const failed = check.tests.filter(isFailed);
  const judged = (blamed: TestResult[], otherwise: CheckResult['outcome']): JudgedCheck => ({
    ...check,
    blamed,
    outcome: blamed.length > 0 ? 'failed' : otherwise,
  });
  if (check.exitCode === 0) {
    // Code under test can set the exit code.
    const lost = new Set(unmatched(before.filter(isPassed), check.tests.filter(isPassed)).map(keyOf));
    return judged(
      failed.filter((test) => lost.has(keyOf(test))),
      'passed',
    );
  }
  if (!isExcused) return judged(failed, 'failed');
  // Nothing is known of the tests in a file that could not load before.
  const unloaded = new Set(before.filter((test) => isFailed(test) && !test.title).map(unitOf));
  const fresh = unmatched(failed, before.filter(isFailed)).filter((test) => !unloaded.has(unitOf(test)));
  return judged(before.length > 0 ? fresh : [], 'ignored');
}

/** Only a test that passed before, and that the story has left alone. */
export function mayBeFlaky({ blamed }: JudgedCheck, before: readonly TestResult[], old: OldTests): boolean {
  if (blamed.length === 0 || unmatched(blamed, before.filter(isPassed)).length > 0) return false;
  for (const test of blamed) if (old.hasChanged(test)) return false;
  return true;
}

export function countsOf(all: readonly TestResult[]): CheckResult['tests'] {
  const tests = all.filter(({ title }) => title);
  const [passed, failed] = [tests.filter(isPassed).length, tests.filter(isFailed).length];
  return tests.length > 0 ? { passed, failed, skipped: tests.length - passed - failed } : undefined;
}

const ROOM = { tests: 4600, message: 700 };

/** The failing tests with their messages, or else the lines that name errors. */
export function failureDetail({ blamed, excerpt }: JudgedCheck): string {
  if (!blamed.some(({ message }) => message)) return excerpt;
  const headings = blamed.map(
    (test) =>
      `✗ ${shorten(oneLine([test.title && test.file, nameOf(test)].filter(Boolean).join(': ')), 160)}`,
  );
  // Names come first, and the first tests get what is left for their messages.
  let room = Math.max(ROOM.tests - headings.join('\n').length, 2 * ROOM.message);
  const entries = blamed.map(({ message = '' }, index) => {
    const lines = plainText(message)
      .split('\n')
      .filter((line) => line.trim() && !/^\s*at .*(?:node_modules|node:|<anonymous>\))/.test(line));
    const shown =
      room > 0 ? firstBytes(lines.map((line) => `    ${line.trim()}`).join('\n'), ROOM.message) : '';
    room -= shown.length;
    return [headings[index], shown].filter(Boolean).join('\n');
  });
  return firstBytes(
    [`${count(blamed.length, 'test')} failed:`, ...entries].join('\n'),
    ROOM.tests + ROOM.message / 2,
  );
}
