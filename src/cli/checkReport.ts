/** What `ralph check` has found, as lines for the user or for GitHub. */
import { paint } from '../base/terminalText';
import { count } from '../base/text';
import type { Severity } from '../prd/model';
import { relativePath } from '../workspace/files';
import type { Project } from '../workspace/project';
import { print } from './output';

export interface Reported {
  rule: string;
  severity: Severity;
  message: string;
  line: number;
  column: number;
  /** It has a quick fix. `--fix` applies those that cannot change the meaning. */
  fixable: boolean;
}

export interface FileReport {
  path: string;
  problems: Reported[];
  fixed?: boolean;
  /** Why the file could not be read. */
  error?: string;
}

const LEVELS = {
  error: { word: 'error', colour: 'red', annotation: 'error' },
  warning: { word: 'warning', colour: 'yellow', annotation: 'warning' },
  info: { word: 'advice', colour: 'dim', annotation: 'notice' },
} as const;

export function printReports(
  project: Project,
  reports: Map<string, FileReport>,
  isFixing: boolean | undefined,
): void {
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
    !isFixing && problems.some(({ fixable }) => fixable)
      ? ' "ralph check --fix" applies the fixes that cannot change the meaning.'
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
