/** What shows that a story, or one of its criteria, is met. */
import { count, listed } from '../../base/text';
import { bareWord } from '../../prd/vocabulary';
import { testedResultsOf } from '../protocol/proof';
import { resultsOf } from '../protocol/storyRecord';
import type { CheckResult, PassedTest, ProofLevel, Review } from '../protocol/values';
import type { StoryView } from './stories';

/** What the latest review said about one of the story's criteria. */
export function evidenceFor(
  { record, story }: StoryView,
  index: number,
): Review['criteria'][number] | undefined {
  const judged = resultsOf(record).find(({ review }) => review)?.review?.criteria ?? [];
  const wanted = bareWord(story.criteria[index]?.text ?? '');
  // A reviewer may reword the criteria, but is asked to keep their order.
  return (
    judged.find(({ criterion }) => bareWord(criterion) === wanted) ??
    (judged.length === story.criteria.length ? judged[index] : undefined)
  );
}

export const PROOF_MEANINGS: Record<ProofLevel, string> = {
  proven: 'A test fails without the change and passes with it.',
  reviewed: 'A reviewer or a person approved it. No test proves it.',
  checked: 'The checks pass, but nothing shows that the story was built.',
  unchecked: 'There were no checks.',
};

/** The test that the agent named for a criterion, and that Ralph saw pass on the work that is there now. */
export function testFor({ record, story, state }: StoryView, index: number): PassedTest | undefined {
  if (state !== 'done' && state !== 'needs-review') return undefined;
  const wanted = bareWord(story.criteria[index]?.text ?? '');
  const named = testedResultsOf(record)
    .flatMap(({ criterionTests = [] }) => criterionTests)
    .filter(({ criterion }) => bareWord(criterion) === wanted);
  // A refinement may name the story's own test again, which passes without the refinement.
  return named.find(({ name, withoutChange }) => withoutChange && name === named[0]?.name) ?? named[0];
}

export function testText({ name, file, line, withoutChange }: PassedTest): string {
  const place = file === undefined ? '' : ` (${file}${line ? `:${line}` : ''})`;
  const before = {
    fails: 'and fails without the change',
    'cannot-load': 'and cannot run without the change, because the code that it tests is missing',
    none: 'but is not known to fail without the change',
  }[withoutChange ?? 'none'];
  return `The test "${name}"${place} passes, ${before}.`;
}

export function countsText(tests: CheckResult['tests']): string | undefined {
  return (
    tests &&
    `${count(tests.passed, 'test')} passed${tests.failed ? `, ${tests.failed} failed` : ''}${tests.skipped ? `, ${tests.skipped} skipped` : ''}`
  );
}

export function checkText({ command, outcome, tests, flaky }: CheckResult): string {
  return `${command} (${[outcome, countsText(tests), flaky && `flaky: ${listed(flaky)}`].filter(Boolean).join('; ')})`;
}

export const PROOF_REQUIRED =
  'a story is ticked only when a test fails without its change and passes with it, or when a second agent approves it.';

export function sandboxOffer(checksPass: boolean): string {
  const warning = checksPass
    ? ''
    : " This project's checks have not passed in it, so it may need a setting first.";
  return `In the sandbox, the agent and the checks can write only in this project, cannot read your keys, and reach only the agent's vendor and your package registries.${warning}`;
}
