import { oneLine, shorten } from '../../../base/text';
import { isAboutPage } from '../../../prd/browser';
import { sourceOf } from '../../../source/tests';
import { isPassed, keyOf, nameOf, type TestResult, unmatched } from '../../../testRunners/results';
import type { Gap } from '../../protocol/values';
import type { Gate, StoryTests, Submission } from '../gates';
import { testsOf } from '../runCheck';
import type { StoryFiles } from '../storyFiles';
import { showByVisits } from '../visits/criteria';
import { drawsPage } from '../visits/visitsPass';
import { describeTest, showCriteria, testsNamed } from './criteria';
import { gutLines } from './gutting';
import { keepsBehaviour } from './keepsBehaviour';
import { runOnOldCode, newCodeOf, newOrChanged } from './newTests';
import { notesOn } from './notes';

/** Finds what proves a story, and what is missing for that. It objects to nothing. */
const MOST_NAMED = 10;
const OF_ONE_SYSTEM = /\b(?:platform|GOOS|os\.name|is_?(?:windows|mac\w*|linux)|EnabledOnOs)\b/i;

export const testsProve: Gate = async (submission) => {
  const { session, files, story, evidence } = submission;
  const { tests = { before: new Map(), now: new Map(), selective: new Set<string>() } } = submission;
  if (session.settings.proof === 'off') return {};
  const results = testsOf(tests.now);
  const passed = results.filter(isPassed);
  const code = await newCodeOf(files, results);
  const own = newOrChanged(files, tests);
  const { failures, passing } = await runOnOldCode(submission, tests, own, code);
  const strongestFirst = ['fails', 'cannot-load'].flatMap((how) =>
    passed.filter((test) => failures.get(keyOf(test)) === how),
  );
  const provenBy = await Promise.all(
    strongestFirst.slice(0, MOST_NAMED).map((test) => describeTest(files, test, failures.get(keyOf(test)))),
  );
  const seen = await showByVisits(submission, (claims) =>
    drivesBrowser(
      files,
      claims.flatMap((claim) => testsNamed(claim, passed)),
    ),
  );
  // Without a test or a look, nothing could show a criterion.
  if (results.length === 0 && !evidence.visits)
    return { evidence: { gaps: seen.gaps.length > 0 && !story.done ? seen.gaps : undefined } };
  const isProvenByTest = provenBy.length > 0;
  provenBy.push(...seen.provenBy);
  const isProvenSoFar = provenBy.length > 0;
  // What draws the page is for the visits to try.
  const gutted = code.paths.filter((path) => seen.provenBy.length === 0 || !drawsPage(files, path));
  const gutting = await gutLines(submission, tests, own, isProvenByTest ? gutted : []);
  const idle = gutted.length < code.paths.length ? [] : gutting.idle.filter((test) => passing.includes(test));
  const shown = await showCriteria(
    { submission, passed, own, failures, idle, newNames: code.names },
    seen.settled,
  );

  const needsNoTest =
    !isProvenSoFar &&
    ((code.paths.length === 0 && !(code.hasChanged && isAboutPage(story))) ||
      keepsBehaviour(story, files, code));
  const gaps: Gap[] = [
    ...(isProvenSoFar
      ? []
      : [{ kind: 'unproven', text: 'No test fails without the change.', isFixable: true } as const]),
    // A follow-up answers for its own lines, and not for the story's criteria.
    ...(story.done ? [] : [...seen.gaps, ...shown.gaps]),
    ...gutting.survivors,
    ...skippedTests(submission, tests),
  ];
  const couldBeShown = !needsNoTest && (results.length > 0 || isAboutPage(story));
  const notes = await notesOn(submission, code, own);
  return {
    evidence: {
      criterionTests: [...seen.criterionTests, ...shown.criterionTests],
      criterionChecks: shown.criterionChecks,
      provenBy: provenBy.length > 0 ? provenBy : undefined,
      gaps: gaps.map((gap) => (couldBeShown || gap.kind === 'unseen' ? gap : { ...gap, isFixable: false })),
      notes: notes.length > 0 ? notes : undefined,
      needsNoTest: needsNoTest || undefined,
    },
  };
};

async function drivesBrowser(files: StoryFiles, tests: readonly TestResult[]): Promise<boolean> {
  const texts = await Promise.all(
    tests.flatMap(({ file }) => (file === undefined ? [] : files.current(file))),
  );
  return texts.some((text) =>
    /playwright|puppeteer|selenium|vitest\/browser|\bpage\.goto\(/.test(text ?? ''),
  );
}

function skippedTests({ files }: Submission, { before, now }: StoryTests): Gap[] {
  const isSkipped = ({ outcome, title }: TestResult): boolean => outcome === 'skipped' && title !== '';
  return unmatched(testsOf(now).filter(isSkipped), testsOf(before), ({ title }) => title)
    .flatMap((test) => {
      const file = files.changedFileOf(test);
      const text = `The new test "${shorten(oneLine(nameOf(test)), 80)}" is skipped.`;
      if (file === undefined) return [];
      const source = sourceOf(files.syntax('after', file), test);
      // No agent can make a test for another system run here.
      const isFixable = !source?.nodes.some((node) => OF_ONE_SYSTEM.test(node.text));
      return { kind: 'skipped', file, line: source?.line, text, isFixable } as const;
    })
    .slice(0, MOST_NAMED);
}
