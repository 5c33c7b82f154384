/** What shows that a story, or one of its criteria, is met. */
import { count, listed } from '../../base/text';
import { bareWord } from '../../prd/vocabulary';
import { testedResultsOf } from '../protocol/proof';
import { resultsOf } from '../protocol/storyRecord';
import type {
  CheckResult,
  Evidence,
  Gap,
  KeptVisit,
  PassedTest,
  ProofLevel,
  Review,
} from '../protocol/values';
import type { StoryView } from './stories';

/** What the latest review said about one of the story's criteria. */
function reviewOf({ record, story }: StoryView, index: number): Review['criteria'][number] | undefined {
  const judged = resultsOf(record).find(({ review }) => review)?.review?.criteria ?? [];
  const wanted = bareWord(story.criteria[index]?.text ?? '');
  // A reviewer may reword the criteria, but is asked to keep their order.
  return (
    judged.find(({ criterion }) => bareWord(criterion) === wanted) ??
    (judged.length === story.criteria.length ? judged[index] : undefined)
  );
}

export const PROOF_MEANINGS: Record<ProofLevel, string> = {
  proven: 'A test or a visit fails without the change and passes with it, and Ralph found nothing missing.',
  reviewed: 'A reviewer or a person approved it. No test proves it.',
  checked: 'The checks pass, but they do not show that the whole story was built.',
  unchecked: 'There were no checks.',
};

/** The test that the agent named for a criterion, and that Ralph saw pass on the work that is there now. */
function testFor({ record, story, state }: StoryView, index: number): PassedTest | undefined {
  if (state !== 'done' && state !== 'needs-review') return undefined;
  const wanted = bareWord(story.criteria[index]?.text ?? '');
  const named = testedResultsOf(record)
    .flatMap(({ criterionTests = [] }) => criterionTests)
    .filter(({ criterion }) => bareWord(criterion) === wanted);
  // A refinement may name the story's own test again, which passes without the refinement.
  return named.find(({ name, withoutChange }) => withoutChange && name === named[0]?.name) ?? named[0];
}

export function testText({ name, file, line, withoutChange, isVisit }: PassedTest): string {
  const place = file === undefined ? '' : ` (${file}${line ? `:${line}` : ''})`;
  const before = {
    fails: 'and fails without the change',
    'cannot-load': 'and cannot run without the change, because the code that it tests is missing',
    none: 'but is not known to fail without the change',
  }[withoutChange ?? 'none'];
  return `The ${isVisit ? 'visit' : 'test'} "${name}"${place} passes, ${before}.`;
}

/** One criterion, with what shows it or what is missing. */
export interface CriterionView {
  text: string;
  /** By a test, a visit or a check. */
  isShown: boolean;
  /** Absent where nobody has judged it. */
  isMet?: boolean;
  /** A few words, and whole sentences. */
  brief: string;
  evidence: string;
  test?: PassedTest;
  visit?: KeptVisit;
}

/** What the gates found about the story itself, as against a refinement of it. */
function ownResult({ record, state }: StoryView): Evidence | undefined {
  return state === 'done' || state === 'needs-review' ? resultsOf(record).at(-1) : undefined;
}

export function criterionViews(view: StoryView): CriterionView[] {
  const { gaps, criterionChecks } = ownResult(view) ?? {};
  const visits = testedResultsOf(view.record).flatMap((result) => result.visits ?? []);
  return view.story.criteria.map(({ text }, index) => {
    const isIt = ({ criterion = '' }: { criterion?: string }): boolean =>
      bareWord(criterion) === bareWord(text);
    const [test, judged] = [testFor(view, index), reviewOf(view, index)];
    const checks = criterionChecks?.find(isIt)?.checks;
    const shown = test ? testText(test) : checks && `${listed(checks)} passed.`;
    const missing = shown ? undefined : gaps?.find(isIt)?.text;
    return {
      text,
      test,
      isShown: shown !== undefined,
      isMet: judged?.met ?? (shown ? true : undefined),
      brief: test?.name ?? checks?.join(', ') ?? judged?.evidence ?? missing ?? '',
      evidence: [shown ?? missing, judged?.evidence && `The reviewer says: ${judged.evidence}`]
        .filter(Boolean)
        .join(' '),
      visit: visits.find(({ name }) => test?.isVisit && name === test.name),
    };
  });
}

/** What keeps it from being proven. A later refinement may have shown a criterion. */
export function gapsOf(view: StoryView): Gap[] {
  const { gaps = [], needsNoTest } = ownResult(view) ?? {};
  const shown = new Set(criterionViews(view).flatMap(({ text, isShown }) => (isShown ? text : [])));
  return gaps.filter(
    ({ criterion = '', kind }) => !shown.has(criterion) && (!needsNoTest || kind === 'unseen'),
  );
}

export function needsNoTest(view: StoryView): boolean {
  return ownResult(view)?.needsNoTest === true;
}

/** Such as "1 of 3 criteria shown", where some are not. */
export function shownText(view: StoryView): string | undefined {
  if (!gapsOf(view).some(({ criterion }) => criterion !== undefined)) return undefined;
  const all = criterionViews(view);
  return `${all.filter(({ isShown }) => isShown).length} of ${count(all.length, 'criterion', 'criteria')} shown`;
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
