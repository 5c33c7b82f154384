import { RalphError } from '../base/errors';
import { errorsIn, type LintOptions, type Problem } from '../prd/lint';
import type { Prd } from '../prd/model';
import { positionFinder } from '../prd/text';
import type { Config } from './configSchema';
import type { Project } from './project';
import { locateSpec } from './specs';

/** The one way to lint a PRD of a project: the editor, `ralph check` and the loop all use it. */
export function lintOptionsFor(
  project: Project,
  config: Pick<Config, 'rules'>,
  prdPath: string,
): LintOptions {
  return { severities: config.rules, findSpec: (name) => locateSpec(project, prdPath, name).state };
}

const MOST_LISTED = 10;

/** Lines such as `prd.md:9:9: An earlier story is already US-001. (duplicate-id)`. */
export function describeProblems(
  name: string,
  prd: Prd,
  problems: readonly Pick<Problem, 'span' | 'message' | 'rule'>[],
): string[] {
  const positionAt = positionFinder(prd.text);
  const lines = problems.slice(0, MOST_LISTED).map(({ span, message, rule }) => {
    const { line, column } = positionAt(span.start);
    return `${name}:${line}:${column}: ${message} (${rule})`;
  });
  const more = problems.length - lines.length;
  return more > 0 ? [...lines, `${name} has ${more} more errors.`] : lines;
}

export function invalidPrdError(name: string, prd: Prd, errors: readonly Problem[]): RalphError {
  const isCutShort = errors.length > MOST_LISTED;
  return new RalphError(describeProblems(name, prd, errors).join('\n'), {
    code: 'prd-invalid',
    path: name,
    isCutShort,
  });
}

export function unreadablePrdError(name: string, prd: Prd): RalphError {
  return invalidPrdError(name, prd, errorsIn(prd));
}
