import { oneLine, shorten } from '../../../base/text';
import { strengthOf } from '../../../source/assertions';
import { isCall, chainOf } from '../../../source/nodes';
import { sourceOf } from '../../../source/tests';
import { nameOf, keyOf, type TestResult } from '../../../testRunners/results';
import type { Evidence, PassedTest } from '../../protocol/values';
import type { Submission } from '../gates';
import type { StoryFiles } from '../storyFiles';
import { checksAskedFor, checksThatShow } from './checkCriteria';
import { ABOUT_DOCS, STAYS } from './keepsBehaviour';
import type { Failures } from './newTests';

/** What shows each criterion: a test that the agent names and Ralph has seen pass, or a check where it asks only for that. */
export interface CriteriaInput {
  submission: Submission;
  passed: readonly TestResult[];
  /** The story's new and changed tests. */
  own: readonly TestResult[];
  failures: Failures;
  /** These pass on the old code too, and with each of the story's lines gutted. */
  idle: readonly TestResult[];
  newNames: ReadonlySet<string>;
}

export type Shown = Required<Pick<Evidence, 'criterionTests' | 'criterionChecks' | 'gaps'>>;

const THROWS = /(?<!(?:not|never|n't|longer|without|of|than) )\b(?:throws?|raises?)\b/i;
const ASKS_FOR_TESTS =
  /^\W*(?:(?:add|write|include)\w*\b.{0,30}\btests?\b|(?:(?:new|unit|integration|a|the) )*tests? (?:\w+ )?(?:covers?|for|are added|added|exists?|verif)|covered by\b)/i;

export async function describeTest(
  files: StoryFiles,
  test: TestResult,
  withoutChange: PassedTest['withoutChange'],
): Promise<PassedTest> {
  const file = await files.fileOf(test);
  const line = sourceOf(await files.currentSyntax(file), test)?.line;
  return { name: shorten(oneLine(nameOf(test)), 200), file, line, withoutChange };
}

export async function showCriteria(input: CriteriaInput, skipped: ReadonlySet<string>): Promise<Shown> {
  const { submission, own, passed, failures } = input;
  const { story, verdict, files } = submission;
  const shown: Shown = { criterionTests: [], criterionChecks: [], gaps: [] };
  /** How many criteria each test serves. */
  const served = new Map<string, number>();
  const forTests = story.criteria.filter(({ text }) => !checksAskedFor(text) && !skipped.has(text));
  for (const [index, { text: criterion }] of story.criteria.entries()) {
    if (skipped.has(criterion)) continue;
    const gap = (text: string, isFixable = true): number =>
      shown.gaps.push({ kind: 'criterion', criterion, text, isFixable });
    const checks = checksThatShow(submission, criterion);
    if (checks?.length) shown.criterionChecks.push({ criterion, checks });
    else if (checks) gap('No check of the project does that.', false);
    if (checks) continue;

    const claims = verdict.tests.get(index + 1) ?? [];
    const isAboutTests = ASKS_FOR_TESTS.test(criterion);
    // An agent that names none leaves it to the titles, or with one criterion to the test that proves the story.
    const guessed = own.filter(
      (test) =>
        failures.has(keyOf(test)) &&
        (forTests.length === 1 || isAboutTests || sharedWords(criterion, test.title) >= 2),
    );
    const named =
      claims.length > 0
        ? claims.flatMap((claim) => testsNamed(claim, passed))
        : verdict.tests.size === 0 || isAboutTests
          ? guessed
          : [];
    const faults: string[] = [];
    const rankOf = (each: TestResult): number =>
      2 * Number(served.has(keyOf(each))) - Number(failures.has(keyOf(each)));
    let test: TestResult | undefined;
    for (const each of named.toSorted((a, b) => rankOf(a) - rankOf(b))) {
      const fault = await faultOf(input, each, criterion, isAboutTests ? 0 : (served.get(keyOf(each)) ?? 0));
      if (fault) faults.push(`The test "${shorten(oneLine(each.title), 80)}" ${fault}.`);
      else test ??= each;
    }
    if (test) {
      if (!isAboutTests) served.set(keyOf(test), (served.get(keyOf(test)) ?? 0) + 1);
      shown.criterionTests.push({
        criterion,
        ...(await describeTest(files, test, failures.get(keyOf(test)))),
      });
    } else
      gap(
        faults[0] ??
          (claims.length > 0
            ? 'The test that the agent named for it has not run and passed.'
            : 'No test is named for it.'),
        !ABOUT_DOCS.test(criterion) || isFileUntouched(files, criterion),
      );
  }
  return shown;
}

function isFileUntouched({ changes }: StoryFiles, criterion: string): boolean {
  const [name] = /readme|changelog/.exec(criterion.toLowerCase()) ?? [];
  return name !== undefined && !changes.some(({ path }) => path.toLowerCase().includes(name));
}

/** Why this test cannot show the criterion, if it cannot. It serves `others` already. */
async function faultOf(
  { submission: { files }, own, failures, idle, newNames }: CriteriaInput,
  test: TestResult,
  criterion: string,
  others: number,
): Promise<string | undefined> {
  const source = sourceOf(await files.currentSyntax(await files.fileOf(test)), test);
  if (!source) return undefined;
  const failsForReal = failures.get(keyOf(test)) === 'fails';
  const { count, isHollow, expectsError } = strengthOf(source, { newNames, failsForReal });
  const words = `${test.title} ${source.nodes.flatMap(({ identifiers }) => identifiers).join(' ')}`;
  if (!own.includes(test) && !STAYS.test(criterion) && sharedWords(criterion, words) === 0)
    return 'is an old one about something else';
  if (isHollow || (count === 0 && !failsForReal && own.includes(test)))
    return 'asserts nothing that a stub would not satisfy';
  const callsNewCode = source.nodes
    .flatMap((node) => node.all())
    .some((node) => isCall(node) && newNames.has(chainOf(node).at(-1) ?? ''));
  if (callsNewCode && idle.includes(test) && !STAYS.test(criterion))
    return 'passes even where the code that it calls does not exist';
  if (others >= Math.max(count, 1))
    return 'is named for another criterion too, and has no assertion of its own for this one';
  return THROWS.test(criterion) && !expectsError ? 'expects no error' : undefined;
}

const COMMON =
  /^(?:the|and|for|with|that|when|from|are|has|its|not|test|give|retur|shoul|asser|expec|equal|stric)$/;

function sharedWords(one: string, other: string): number {
  const [ours = [], theirs = []] = [one, other].map((text) =>
    (
      text
        .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
        .toLowerCase()
        .match(/\p{L}{3,}/gu) ?? []
    )
      .map((word) => word.replace(/s$/, '').slice(0, 5))
      .filter((word) => !COMMON.test(word)),
  );
  return new Set(ours.filter((word) => theirs.includes(word))).size;
}

/** Runners and agents join a file, a suite and a title in many ways, so only the words count. */
export function testsNamed(claim: string, passed: readonly TestResult[]): TestResult[] {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const claimed = ` ${wordsOf(claim).join(' ')} `;
  return passed.filter((test) => {
    // A table's rows may be named by their function or their group.
    const titles = [
      test.title,
      test.title.replace(/\[.*\]$/, '') || (test.file ?? ''),
      test.title.replace(/^test_?/i, ''),
      ...test.suite.slice(-1),
    ];
    const around = new Set(['in', ...wordsOf(`${test.file ?? ''} ${nameOf(test)}`)]);
    return titles
      .map((title) => ` ${wordsOf(title).join(' ')} `)
      .some(
        (title) =>
          title.trim() !== '' &&
          claimed.includes(title) &&
          wordsOf(claimed.replace(title, ' ')).every((word) => around.has(word)),
      );
  });
}
