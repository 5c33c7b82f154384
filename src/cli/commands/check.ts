import { hasProblem, RalphError } from '../../base/errors';
import { TOO_BIG } from '../../prd/limits';
import { fixAll, lint, type LintOptions } from '../../prd/lint';
import { formatOf, reparse } from '../../prd/parse';
import { positionFinder } from '../../prd/text';
import { readConfig } from '../../workspace/config';
import { findPrds } from '../../workspace/discover';
import { writeText } from '../../workspace/files';
import { holdsStories } from '../../workspace/locations';
import { type PrdFile, readPrd } from '../../workspace/prdFile';
import { lintOptionsFor } from '../../workspace/problems';
import { projectAt } from '../../workspace/project';
import { twinNameOf } from '../../workspace/twins';
import { type FileReport, printReports, type Reported } from '../checkReport';
import { namedPrds, noPrdMessage, type PrdFlag } from '../choosePrd';
import { withHints } from '../hints';
import { printError, printJson, shownPath } from '../output';

interface CheckFlags extends PrdFlag {
  fix?: boolean;
  json?: boolean;
}

export async function check(paths: string[], flags: CheckFlags): Promise<number> {
  const project = projectAt('.');
  const config = readConfig(project);
  const named = namedPrds(project, paths, flags);
  // A named Markdown PRD needs the others only to find its JSON twin.
  const isSearched = named.length === 0 || named.some((path) => formatOf(path, '') !== 'json');
  const found = isSearched ? await findPrds(project) : [];
  const targets = named.length > 0 ? named : everyPrd(found);
  const optionsFor = (path: string): LintOptions => ({
    ...lintOptionsFor(project, config, path),
    findTwin: (prd) => twinNameOf(project, { path, prd }, found),
  });
  const reports = new Map(targets.map((path) => [path, checkFile(path, optionsFor(path), flags.fix)]));
  const files = [...reports.values()];
  for (const { error } of files) if (error) printError(error);
  if (flags.json) printJson({ files });
  else printReports(project, reports, flags.fix);
  const problems = files.flatMap((file) => file.problems);
  if (files.some(({ error }) => error) || problems.some(({ rule }) => rule === 'too-large')) return 2;
  return problems.some(({ severity }) => severity !== 'info') ? 1 : 0;
}

/** Prose beside real PRDs is left alone. Where there is only prose, that is what the user means. */
function everyPrd(files: readonly PrdFile[]): string[] {
  if (files.length === 0) throw new RalphError(noPrdMessage());
  const withStories = files.filter(({ prd }) => holdsStories(prd));
  return (withStories.length > 0 ? withStories : files).map(({ path }) => path);
}

function checkFile(path: string, options: LintOptions, fix: boolean | undefined): FileReport {
  try {
    const original = readPrd(path);
    const text = fix ? fixAll(original, options) : original.text;
    const isFixed = text !== original.text;
    if (isFixed) writeText(path, text);
    const positionAt = positionFinder(text);
    const problems = lint(isFixed ? reparse(original, text) : original, options).map(
      ({ rule, severity, message, span, fix }) => ({
        ...{ rule, severity, message, ...positionAt(span.start) },
        fixable: fix !== undefined,
      }),
    );
    return { path: shownPath(path), problems, fixed: isFixed || undefined };
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    const tooLarge: Reported = {
      rule: 'too-large',
      severity: 'error',
      message: TOO_BIG,
      line: 1,
      column: 1,
      fixable: false,
    };
    return {
      path: shownPath(path),
      problems: hasProblem(error, 'prd-too-large') ? [tooLarge] : [],
      error: withHints(error),
    };
  }
}
