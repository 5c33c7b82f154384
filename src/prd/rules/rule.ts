import type { Finding, Prd, ReaderRule, Severity } from '../model';

/** Where a spec file is. Rules do no I/O, so the caller looks. */
export type SpecLookup = (path: string) => 'found' | 'missing' | 'outside';

export interface RuleContext {
  /** Hands out each free ID once, so that the fixes of one pass never clash. */
  nextId: () => string;
  findSpec?: SpecLookup;
}

export interface Rule {
  name: string;
  severity: Severity;
  check(prd: Prd, context: RuleContext): Iterable<Finding>;
}

export function readerRule(name: ReaderRule, severity: Severity): Rule {
  return { name, severity, check: (prd) => prd.findings.filter((finding) => finding.rule === name) };
}
