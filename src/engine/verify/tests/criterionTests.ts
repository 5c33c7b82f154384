/** The agent names a test for each criterion. Only what Ralph has seen pass becomes evidence. */
import { oneLine, shorten } from '../../../base/text';
import { maskSecrets } from '../../../secrets/secrets';
import { keyOf, nameOf, type TestResult } from '../../../testRunners/results';
import type { Evidence, PassedTest } from '../../protocol/values';
import type { Submission } from '../gates';
import { StoryFiles } from '../storyFiles';
import { sourceOf } from './testSource';

export async function describeTest(
  files: StoryFiles,
  test: TestResult,
  withoutChange: PassedTest['withoutChange'],
): Promise<PassedTest> {
  const file = await files.fileOf(test);
  const line = file === undefined ? undefined : sourceOf(await files.current(file), test)?.line;
  return { name: shorten(oneLine(maskSecrets(nameOf(test))), 200), file, line, withoutChange };
}

export async function criterionTests(
  submission: Submission,
  passed: readonly TestResult[],
  failures: ReadonlyMap<string, PassedTest['withoutChange']>,
): Promise<NonNullable<Evidence['criterionTests']>> {
  const { verdict, story, log } = submission;
  const shown: NonNullable<Evidence['criterionTests']> = [];
  for (const [index, { text: criterion }] of story.criteria.entries()) {
    const claim = verdict.tests.get(index + 1);
    if (claim === undefined) continue;
    const named = testsNamed(claim, passed);
    const test = named.find((each) => failures.has(keyOf(each))) ?? named[0];
    if (test)
      shown.push({
        criterion,
        ...(await describeTest(submission.files, test, failures.get(keyOf(test)))),
      });
    else if (passed.length > 0)
      log.line(
        `No test named "${shorten(claim, 80)}" has passed, so it is no evidence for criterion ${index + 1}`,
      );
  }
  return shown;
}

/** Runners and agents join a file, a suite and a title in many ways, so only the words count. */
function testsNamed(claim: string, passed: readonly TestResult[]): TestResult[] {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const claimed = ` ${wordsOf(claim).join(' ')} `;
  return passed.filter((test) => {
    // A test with parameters is named without them.
    const title = ` ${wordsOf(test.title.replace(/\[.*\]$/, '') || (test.file ?? '')).join(' ')} `;
    const around = new Set(['in', ...wordsOf(`${test.file ?? ''} ${nameOf(test)}`)]);
    return (
      title.trim() !== '' &&
      claimed.includes(title) &&
      wordsOf(claimed.replace(title, ' ')).every((word) => around.has(word))
    );
  });
}
