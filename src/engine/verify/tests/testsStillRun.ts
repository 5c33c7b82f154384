/** The first question: does every test that was there still run and pass? */
import { sourceOf } from '../../../source/tests';
import { isFailed, type TestResult, unitOf, unmatched } from '../../../testRunners/results';
import { noticeOnce } from '../../store/journal';
import type { Gate, StoryTests, Submission } from '../gates';
import { isAboutTests, violationsOf } from '../guards/guards';
import { testsOf } from '../runCheck';
import { absentTests } from './vanished';
import { whyUncounted } from './whyUncounted';

/** A check that used to run tests, and now runs none, has failed. */
export const testsStillRun: Gate = async (submission) => {
  const { session, tests, checks } = submission;
  if (!tests || session.settings.proof === 'off') return {};

  if (tests.now.size > 0 && checks.history.counted.size === 0 && testsOf(tests.now).length === 0)
    noticeOnce(session, whyUncounted(submission.place.worktree, tests.now, checks.uncountable));

  for (const [command, { tests: old }] of tests.before) {
    const now = tests.now.get(command);
    if (!now || tests.selective.has(command) || rankOf(now.tests) >= rankOf(old)) continue;
    // A story may remove the last test, or move to a runner that Ralph cannot read.
    const { asked, unasked } = await violationsOf(submission);
    if (asked.some(isAboutTests) && !unasked.some(isAboutTests)) continue;
    const cause = unasked.find(isAboutTests);
    const reason = `The check "${command}" used to run tests, and now runs none.${cause ? ` The agent ${cause.what}.` : ''}`;
    const detail = `Something ends the tests early, or keeps the runner from finding them.\n\n${now.output}`;
    return {
      objection: { is: 'failed', failure: { reason, detail }, isReviewable: cause !== undefined },
    };
  }
  return {};
};

/** Tests of their own count for more than whole files that pass. */
function rankOf(tests: readonly TestResult[]): number {
  return tests.some(({ title }) => title) ? 2 : Number(tests.some((test) => !isFailed(test)));
}

/** The tests from before the story that have to pass now: all but those that may go on failing. */
export function expectedTests({ before, now, selective }: StoryTests): TestResult[] {
  return [...before].flatMap(([command, { tests }]) => {
    const current = now.get(command)?.tests ?? [];
    const units = new Set(current.map(unitOf));
    const ran = tests.filter((test) => test.outcome === 'passed' || (isFailed(test) && test.title));
    return unmatched(ran, current.filter(isFailed)).filter(
      (test) => !selective.has(command) || units.has(unitOf(test)),
    );
  });
}

export interface Vanished {
  /** Nothing accounts for these. */
  unexplained: TestResult[];
  /** The story's words ask for their removal. */
  removed: TestResult[];
}

export async function vanishedTests(submission: Submission, tests: StoryTests): Promise<Vanished> {
  const { files } = submission;
  const { asked, unasked } = await violationsOf(submission);
  const { gone, fresh } = absentTests(expectedTests(tests), testsOf(tests.now), (file) => files.has(file));
  const vanished: Vanished = { unexplained: [], removed: [] };
  let renames = fresh.length;
  for (const test of gone) {
    const path = files.changedFileOf(test);
    const isThere = path !== undefined && !!sourceOf(files.syntax('after', path), test)?.title;
    const [isAsked, isFlagged] = [asked, unasked].map((violations) =>
      violations.some((each) => each.path === path),
    );
    if (isAsked && (!isThere || files.hasChanged(test))) vanished.removed.push(test);
    // The guards have found it again under another name, and a test that passes can be that one.
    else if (path === undefined || isThere || isFlagged || (test.title && --renames < 0))
      vanished.unexplained.push(test);
  }
  return vanished;
}
