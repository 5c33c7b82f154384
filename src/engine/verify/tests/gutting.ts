import { count, oneLine, shorten } from '../../../base/text';
import { addedLines } from '../../../git/history';
import { type Mutant, mutantsIn } from '../../../source/gut';
import { isFailed, isPassed, keyOf, type TestResult, unmatched } from '../../../testRunners/results';
import type { Gap } from '../../protocol/values';
import type { StoryTests, Submission } from '../gates';
import { testsOf } from '../runCheck';
import { buildsBefore, commandsFor, runTrial, selectionOf } from './runTrial';

/** Do the story's tests notice when its code is gutted? */
const MOST_GUTTED = 10;
const KIND_ORDER = ['throw', 'return', 'statement'];
/** In seconds. The budget grows with the time of the checks. */
const BUDGET = { least: 30, most: 300, oneRun: 10 };

interface FileMutant extends Mutant {
  path: string;
}

export interface Gutting {
  /** The lines that no test misses. */
  survivors: Gap[];
  /** The story's tests that miss none of its lines. */
  idle: readonly TestResult[];
}

/** A mutant that does not compile says nothing, and neither does a budget that runs out. */
export async function gutLines(
  submission: Submission,
  tests: StoryTests,
  own: readonly TestResult[],
  paths: readonly string[],
): Promise<Gutting> {
  const { log, evidence } = submission;
  const all = await rankedMutants(submission, paths);
  const mutants = all.slice(0, MOST_GUTTED);
  if (mutants.length === 0 || own.length === 0) return { survivors: [], idle: [] };
  let idle = all.length > MOST_GUTTED ? [] : own;
  let unjudged = 0;
  const seconds = evidence.checks.reduce((sum, check) => sum + check.seconds, 0);
  const deadline = Date.now() + 1000 * Math.min(BUDGET.most, BUDGET.least + 2 * seconds);
  const everything = testsOf(tests.now).filter(isPassed);
  const passes = async (
    mutant: FileMutant | undefined,
    wanted: readonly TestResult[],
    skipsBuilds: boolean,
  ): Promise<boolean> => {
    const timeoutSeconds = Math.min(BUDGET.oneRun + 2 * seconds, (deadline - Date.now()) / 1000);
    const swaps = new Map(mutant && [[mutant.path, unlinted(mutant)]]);
    const selection = wanted === own ? selectionOf(tests.now, own) : undefined;
    const options = { selection, timeoutSeconds, skipsBuilds };
    const results =
      timeoutSeconds > 0
        ? testsOf(await runTrial(submission, swaps, commandsFor(tests.now, wanted), options))
        : [];
    const ran = new Set(results.filter(isPassed).map(keyOf));
    const failed = unmatched(results.filter(isFailed), testsOf(tests.now).filter(isFailed));
    const isUnnoticed = failed.length === 0 && own.every((test) => ran.has(keyOf(test)));
    if (mutant) idle = idle.filter((test) => ran.has(keyOf(test)));
    if (mutant && !isUnnoticed && failed.length === 0) unjudged++;
    return isUnnoticed;
  };

  log.line(`Gutting ${count(mutants.length, 'changed line')}, to see whether the tests notice`);
  // Most tests read the source, and need no build for each line.
  const skipsBuilds =
    buildsBefore(submission, commandsFor(tests.now, own)).length > 0 && (await passes(undefined, own, true));
  const suspects: FileMutant[] = [];
  for (const mutant of mutants) if (await passes(mutant, own, skipsBuilds)) suspects.push(mutant);
  // A changed line may be one that the old tests look after.
  const isAll =
    !skipsBuilds && selectionOf(tests.now, own).otherFiles.length === 0 && own.every(({ file }) => file);
  const survivors: FileMutant[] = [];
  for (const mutant of suspects)
    if (isAll || (await passes(mutant, everything, false))) survivors.push(mutant);
  if (unjudged > 0) log.line(`The tests gave no result for ${count(unjudged, 'line')}, which Ralph ignores`);
  else if (survivors.length === 0) log.line('✓ They notice');
  return { survivors: survivors.map(gapOf), idle };
}

function gapOf({ path: file, line, kind, node }: FileMutant): Gap {
  const text = `No test fails when \`${shorten(oneLine(node.text), 80)}\` ${kind === 'return' ? 'gives nothing' : 'is deleted'}.`;
  return { kind: 'survivor', file, line, isFixable: true, text };
}

/** A linter or a type checker in the test command would stop at the gutted line, before any test has run. */
function unlinted({ node, text }: Mutant): string {
  if (node.file.language === 'python') return `${text()}\n# flake8: noqa\n`;
  return node.file.language === 'javascript'
    ? text().replace(/^(?:#!.*\n)?/, '$&/* eslint-disable */\n// @ts-nocheck\n')
    : text();
}

/** From each file in turn. Code that has only moved or been reformatted is not the story's. */
async function rankedMutants(
  { session, candidate, files }: Submission,
  paths: readonly string[],
): Promise<FileMutant[]> {
  const old = new Set(
    paths.flatMap((path) => {
      const [before = [], after = []] = (['before', 'after'] as const).map((side) => {
        const root = files.syntax(side, path);
        return root ? mutantsIn(root, () => true).map(({ node }) => node.bare) : [];
      });
      // One that the file has more often than before is new.
      return before.filter(
        (bare) =>
          after.filter((each) => each === bare).length <= before.filter((each) => each === bare).length,
      );
    }),
  );
  const ranked: { mutant: FileMutant; rank: number }[] = [];
  for (const path of paths) {
    const root = files.syntax('after', path);
    if (!root) continue;
    const added = await addedLines(
      session.project.root,
      { from: candidate.parent, to: candidate.commit },
      path,
    );
    const mutants = mutantsIn(root, (line) => added.has(line)).filter(({ node }) => !old.has(node.bare));
    mutants.sort((a, b) => KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind));
    ranked.push(...mutants.map((mutant, rank) => ({ mutant: { ...mutant, path }, rank })));
  }
  return ranked.sort((a, b) => a.rank - b.rank).map(({ mutant }) => mutant);
}
