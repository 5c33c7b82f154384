import type { Prd, ReaderRule } from './model';

const FATAL: readonly ReaderRule[] = ['too-large', 'json-syntax', 'merge-conflict', 'unclosed-block'];

/** The reader could not get to the end of the file, so its stories are a guess. */
export function isUnreadable(prd: Prd): boolean {
  return prd.findings.some(({ rule }) => FATAL.includes(rule));
}
