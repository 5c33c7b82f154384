/** A story may change what tests expect, but only if it calls for that. The reviewer is asked whether it does. */
import { plainText } from '../../../base/terminalText';
import { oneLine, shorten } from '../../../base/text';
import { nameOf, type TestResult } from '../../../testRunners/results';
import type { Finding, Gate, Reviewer, Submission } from '../gates';
import { areCounted, isAboutTests, violationsOf } from '../guards/guards';
import { loosenedChecks } from '../guards/loosened';
import { objectionOf } from '../review/reviewerApproves';
import { outdatedTests } from './oldTestsPass';
import { vanishedTests } from './testsStillRun';

const MOST_OF_A_KIND = 12;

export function oldTestsHold(reviewer: Reviewer): Gate {
  return async (submission) => {
    const { tests, session } = submission;
    if (session.settings.proof === 'off') return {};
    const { unexplained = [], removed = [] } = tests ? await vanishedTests(submission, tests) : {};
    const outdated = tests ? await outdatedTests(submission, tests, [...removed, ...unexplained]) : [];
    const violations = areCounted(submission)
      ? (await violationsOf(submission)).unasked.filter(isAboutTests)
      : [];
    // The tests that a check has found elsewhere are all accounted for.
    const byGuards = violations.filter(({ hasOtherPaths }) => !hasOtherPaths).map(({ what }) => what);
    const findings = [
      ...goneFindings(unexplained),
      ...firstFew(
        outdated.map(
          ({ message = '', ...test }) =>
            `The test ${labelOf(test)}, as it was before the story, fails on the new code${message && `: ${shorten(oneLine(plainText(message)), 200)}`}`,
        ),
      ),
      ...firstFew([...byGuards, ...loosenedChecks(submission.files)].map((what) => `The agent ${what}`)),
    ];
    return { ...(await askAbout(reviewer, submission, findings)), tests: tests && { ...tests, outdated } };
  };
}

export async function askAbout(
  reviewer: Reviewer,
  submission: Submission,
  unmasked: readonly string[],
): Promise<Finding> {
  const findings = unmasked;
  const [first] = findings;
  if (first === undefined) return {};
  for (const finding of findings) submission.log.line(`! ${finding}`);
  const review = await reviewer.ofTestChanges(submission, findings);
  const unread = `${first.replace(/\.$/, '')}. Ralph asked the reviewer about that twice, and got no verdict that it could read.`;
  const objection = objectionOf(review, 'The reviewer rejected the changes to the tests or checks.', unread);
  if (objection?.is === 'failed')
    objection.failure.detail = [...findings, objection.failure.detail].join('\n');
  const earlier = submission.evidence.testChanges?.findings ?? [];
  return { evidence: { testChanges: { findings: [...earlier, ...findings], review } }, objection };
}

function labelOf(test: TestResult): string {
  return test.title
    ? `"${shorten(oneLine(nameOf(test)), 120)}"${test.file ? ` in ${test.file}` : ''}`
    : nameOf(test);
}

function goneFindings(tests: readonly TestResult[]): string[] {
  return firstFew(tests.map((test) => `The test ${labelOf(test)} no longer runs`));
}

function firstFew(findings: readonly string[]): string[] {
  const more = findings.length - MOST_OF_A_KIND;
  return more > 1
    ? [...findings.slice(0, MOST_OF_A_KIND), `There are ${more} more of that kind`]
    : [...findings];
}
