import type { Finding, Prd, ReaderRule, Severity } from '../model';

/** Where a spec file is. Rules do no I/O, so the caller looks. */
export type SpecLookup = (path: string) => 'found' | 'missing' | 'outside';

export interface RuleContext {
  /** Hands out each free ID once, so that the fixes of one pass never clash. */
  nextId: () => string;
  findSpec?: SpecLookup;
  /** The name of the JSON PRD that holds the state of this Markdown one. */
  findTwin?: (prd: Prd) => string | undefined;
}

export interface Rule {
  name: string;
  severity: Severity;
  check(prd: Prd, context: RuleContext): Iterable<Finding>;
}

export function readerRule(name: ReaderRule, severity: Severity): Rule {
  return { name, severity, check: (prd) => prd.findings.filter((finding) => finding.rule === name) };
}
