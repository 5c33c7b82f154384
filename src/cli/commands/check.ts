import { paint } from '../../loop/view/describe';
import { fixAll, lint, type LintOptions } from '../../prd/lint';
import { TOO_BIG } from '../../prd/limits';
import type { Severity } from '../../prd/model';
import { reparse } from '../../prd/parse';
import { count, positionFinder } from '../../prd/text';
import { readConfig } from '../../workspace/config';
import { findPrds, twinNameOf } from '../../workspace/discover';
import { RalphError } from '../../workspace/errors';
import { relativePath, writeText } from '../../workspace/files';
import { holdsStories } from '../../workspace/locations';
import { type PrdFile, readPrd } from '../../workspace/prdFile';
import { lintOptionsFor } from '../../workspace/problems';
import { type Project, projectAt } from '../../workspace/project';
import { namedPrds, NO_PRD, type PrdFlag } from '../choosePrd';
import { print, printError, printJson, shownPath } from '../output';

interface CheckFlags extends PrdFlag {
  fix?: boolean;
  json?: boolean;
}

interface Reported {
  rule: string;
  severity: Severity;
  message: string;
  line: number;
  column: number;
  /** It has a quick fix. `--fix` applies those that cannot change the meaning. */
  fixable: boolean;
}

interface FileReport {
  path: string;
  problems: Reported[];
  fixed?: boolean;
  /** Why the file could not be read. */
  error?: string;
}

export async function check(paths: string[], flags: CheckFlags): Promise<number> {
  const project = projectAt('.');
  const config = readConfig(project);
  const named = namedPrds(project, paths, flags);
  const found = await findPrds(project);
  const targets = named.length > 0 ? named : everyPrd(found);
  const optionsFor = (path: string): LintOptions => ({
    ...lintOptionsFor(project, config, path),
    findTwin: (prd) => twinNameOf(project, { path, prd }, found),
  });
  const reports = new Map(targets.map((path) => [path, checkFile(path, optionsFor(path), flags.fix)]));
  const files = [...reports.values()];
  for (const { error } of files) if (error) printError(error);
  if (flags.json) printJson({ files });
  else printReports(project, reports, flags);
  const problems = files.flatMap((file) => file.problems);
  if (files.some(({ error }) => error) || problems.some(({ rule }) => rule === 'too-large')) return 2;
  return problems.some(({ severity }) => severity !== 'info') ? 1 : 0;
}

/** Prose beside real PRDs is left alone. Where there is only prose, that is what the person means. */
function everyPrd(files: readonly PrdFile[]): string[] {
  if (files.length === 0) throw new RalphError(NO_PRD);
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
      problems: error.message.endsWith(TOO_BIG) ? [tooLarge] : [],
      error: error.message,
    };
  }
}

const LEVELS = {
  error: { word: 'error', colour: 'red', annotation: 'error' },
  warning: { word: 'warning', colour: 'yellow', annotation: 'warning' },
  info: { word: 'advice', colour: 'dim', annotation: 'notice' },
} as const;

function printReports(project: Project, reports: Map<string, FileReport>, flags: CheckFlags): void {
  const files = [...reports].filter(([, { error }]) => !error);
  for (const [path, file] of files) {
    if (file.fixed) print(`Fixed ${file.path}`);
    for (const problem of file.problems) {
      const { word, colour } = LEVELS[problem.severity];
      if (process.env.GITHUB_ACTIONS === 'true') print(annotation(relativePath(project.root, path), problem));
      else
        print(
          `${file.path}:${problem.line}:${problem.column}: ${paint(colour, word)}: ${problem.message.replace(/\s/g, ' ')} ${paint('dim', `(${problem.rule})`)}`,
        );
    }
  }
  if (files.length === 0) return;
  const problems = files.flatMap(([, file]) => file.problems).filter(({ severity }) => severity !== 'info');
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const hint =
    !flags.fix && problems.some(({ fixable }) => fixable)
      ? ' "ralph check --fix" mends those that are safe to.'
      : '';
  const tally =
    problems.length > 0
      ? `${count(errors, 'error')} and ${count(problems.length - errors, 'warning')}`
      : 'No problems';
  print(`${tally} in ${count(files.length, 'PRD')}.${hint}`);
}

/** A workflow command, which GitHub shows beside the line. */
function annotation(path: string, { severity, rule, message, line, column }: Reported): string {
  const data = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  return `::${LEVELS[severity].annotation} file=${property(path)},line=${line},col=${column},title=${property(`Ralph ${rule}`)}::${data(message)}`;
}
