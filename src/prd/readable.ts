import type { Prd, ReaderFinding, ReaderRule } from './model';

const FATAL: readonly ReaderRule[] = [
  'too-large',
  'encoding',
  'json-syntax',
  'yaml-syntax',
  'state-elsewhere',
  'merge-conflict',
  'unclosed-block',
];

/** The reader could not get to the end of the file, so its stories are a guess. */
export function isUnreadable(prd: Prd): boolean {
  return prd.findings.some(({ rule }) => FATAL.includes(rule));
}

/** What looks like open work, and is in no story. A rule that is off finds none. */
export function openWorkIn(
  { findings }: Prd,
  severities: Partial<Record<string, string>> = {},
): ReaderFinding[] {
  return findings
    .filter(({ isOpenWork, rule }) => isOpenWork && severities[rule] !== 'off')
    .sort((a, b) => a.span.start - b.span.start);
}
