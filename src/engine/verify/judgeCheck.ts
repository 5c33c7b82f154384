/** What a check's run means, given how its tests did before the story. */
import { isFailed, isPassed, keyOf, type TestResult, unitOf, unmatched } from '../../testRunners/results';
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
  hasChanged: (test: TestResult) => Promise<boolean>;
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
export async function mayBeFlaky(
  { blamed }: JudgedCheck,
  before: readonly TestResult[],
  old: OldTests,
): Promise<boolean> {
  if (blamed.length === 0 || unmatched(blamed, before.filter(isPassed)).length > 0) return false;
  for (const test of blamed) if (await old.hasChanged(test)) return false;
  return true;
}

export function countsOf(all: readonly TestResult[]): CheckResult['tests'] {
  const tests = all.filter(({ title }) => title);
  const [passed, failed] = [tests.filter(isPassed).length, tests.filter(isFailed).length];
  return tests.length > 0 ? { passed, failed, skipped: tests.length - passed - failed } : undefined;
}
