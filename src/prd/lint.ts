import { freeIds } from './ids';
import type { Finding, Prd, Severity, TextEdit } from './model';
import { reparse } from './parse';
import { FATAL_RULES, STORY_RULES, TASK_LIST_RULES } from './rules';
import type { Rule, RuleContext } from './rules/rule';
import { applyEdits } from './text';

export interface Problem extends Finding {
  rule: string;
  severity: Severity;
}

export interface LintOptions extends Omit<RuleContext, 'nextId'> {
  severities?: Partial<Record<string, Severity | 'off'>>;
}

export function lint(prd: Prd, { severities = {}, ...lookUps }: LintOptions = {}): Problem[] {
  let ids: (() => string) | undefined;
  const context = { nextId: (): string => (ids ??= freeIds(prd))(), ...lookUps };
  const problemsOf = (rule: Rule, configured?: Severity | 'off'): Problem[] =>
    configured === 'off'
      ? []
      : Array.from(rule.check(prd, context), (finding) => ({
          ...finding,
          rule: rule.name,
          severity: configured ?? finding.severity ?? rule.severity,
        }));
  // No setting makes a file readable, so these take none.
  const fatal = FATAL_RULES.flatMap((rule) => problemsOf(rule));
  if (fatal.length > 0) return fatal;
  return (prd.workflow ? TASK_LIST_RULES : STORY_RULES)
    .flatMap((rule) => problemsOf(rule, severities[rule.name]))
    .sort((a, b) => a.span.start - b.span.start);
}

export function errorsIn(prd: Prd, options?: LintOptions): Problem[] {
  // A run asks before every story, and advice is most of the work.
  const advice = STORY_RULES.filter(({ severity }) => severity === 'info').map(
    ({ name }) => [name, 'off'] as const,
  );
  const severities = { ...Object.fromEntries(advice), ...options?.severities };
  return lint(prd, { ...options, severities }).filter((problem) => problem.severity === 'error');
}

// Syntax errors are repaired one a pass. The bound keeps a save quick whatever the file holds.
const MAX_FIXED_CHARACTERS = 50_000_000;

/** Applies every safe fix, and those that the first ones uncover. */
export function fixAll(original: Prd, options?: LintOptions): string {
  let prd = original;
  const passes = Math.min(500, Math.max(5, MAX_FIXED_CHARACTERS / prd.text.length));
  for (let pass = 0; pass < passes; pass++) {
    const edits = safeEdits(lint(prd, options));
    if (edits.length === 0) break;
    prd = reparse(prd, applyEdits(prd.text, edits));
  }
  return prd.text;
}

/** The edits of as many safe fixes as do not touch each other. */
function safeEdits(problems: Problem[]): TextEdit[] {
  const touched = new Set<number>();
  const offsets = ({ span }: TextEdit): number[] =>
    Array.from({ length: span.end - span.start + 1 }, (_, step) => span.start + step);
  return [...new Set(problems.map((problem) => problem.fix))].flatMap((fix) => {
    const own = fix?.isSafe ? fix.edits.flatMap(offsets) : [];
    if (!fix?.isSafe || own.some((offset) => touched.has(offset))) return [];
    for (const offset of own) touched.add(offset);
    return fix.edits;
  });
}
