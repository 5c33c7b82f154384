/** Reads the report and the verdict with which an agent ends. */
import { plainText } from '../base/terminalText';
import { oneLine, shorten } from '../base/text';

export interface Verdict {
  /** Absent when the agent gave none, which leaves it to the checks. */
  says?: 'success' | 'failure' | 'needs-review';
  reason: string;
  summary: string;
  patterns: string[];
  /** The tests that the agent names for a criterion, by that one's number from 1. */
  tests: Map<number, string[]>;
}

const VERDICT =
  /^(?:(SUCCESS|<promise>COMPLETE<\/promise>)[.!]?|(FAILURE|NEEDS-REVIEW)(?:\s*[:–—-]\s*(.*)|\.)?)$/;
const LABEL =
  /^(?:(?:final|my|overall) )?(?:verdict|status|result|outcome|conclusion|answer|last line)(?: is)?\s*[:=–—|-]?\s*/i;
const LAST_VERDICT =
  /^(?:(success)|(failure)|needs[-_ ]review)(?:[\s\])"'>]*$|[\])"'>]*\s*(?:[:–—.,!(|]|-\s)\s*(.*))/i;
const LONGEST_LINE = 2000;
const PATTERN = /^\s*(?:[-*] )?PATTERN:\s*/;
const EVIDENCE = /^[\s*`-]*EVIDENCE\W{0,4}(\d{1,3})[\s*`]*[:|–—-][\s*]*(.+)/i;

type Said = Pick<Verdict, 'says' | 'reason'>;

function said([, success, failure, reason = '']: RegExpExecArray): Said {
  const says = success ? 'success' : failure?.toUpperCase() === 'FAILURE' ? 'failure' : 'needs-review';
  return { says, reason: shorten(oneLine(reason), 500) };
}

/** Within a message, a marker counts only alone on its line. Models like to set it in bold. */
function verdictOn(line: string): Said | undefined {
  const match = line.length < LONGEST_LINE ? VERDICT.exec(line.replaceAll('**', '').trim()) : null;
  return match ? said(match) : undefined;
}

/** The last line counts through Markdown, emoji, a label and any letter case. */
function lastVerdictIn(lines: readonly string[]): Said | undefined {
  // A closing fence, or a promise that is printed from habit, may follow it.
  const last =
    lines.findLast((line) => /[\p{L}\p{N}]/u.test(line) && !/<promise>|---END-PROGRESS---/.test(line)) ?? '';
  const undecorated = (text: string): string =>
    text.replace(/^(?:\d+[.)]|\[[ x]\]|:\w+:|[^\p{L}\p{N}])+/u, '');
  const plain = last
    .slice(0, LONGEST_LINE)
    .replace(/<\/?\w+>|[*`~]|(?<![a-z])_|_(?![a-z])|[\p{Extended_Pictographic}\uFE0F✗✘✓]/giu, '')
    .replace(/[‐‑]/g, '-');
  const line = undecorated(undecorated(plain).replace(LABEL, '')).trim();
  // In capitals it needs nothing between itself and its reason.
  const match = LAST_VERDICT.exec(line) ?? /^()(FAILURE|NEEDS[-_ ]REVIEW)[\])]? (.*)/.exec(line);
  if (!match) return undefined;
  const verdict = said(match);
  return {
    ...verdict,
    reason: verdict.reason && shorten(oneLine(reasonIn(last.slice(0, LONGEST_LINE)) ?? verdict.reason), 500),
  };
}

/** The reason as it was written, where `*` and `_` may be code. Only marks that were opened before it are taken off its end. */
function reasonIn(line: string): string | undefined {
  const [, lead = '', reason] =
    /^(.*?(?:success|failure|needs[-_ ‐‑]review)(?:<\/\w+>|[^\p{L}\p{N}\s(])*\s*(?:[:–—|-]\s+|\()?)(.*)/iu.exec(
      line,
    ) ?? [];
  const unclosed = ['**', '*', '`', '_', '~~'].filter(
    (mark) => lead.replace(/needs_/i, '').split(mark).length % 2 === 0,
  );
  const end = unclosed.join('');
  return reason?.trim().replace(new RegExp(`(?:[${end}]|</\\w+>)+(?=\\.?$)`), '');
}

export function hasVerdictLine(output: string): boolean {
  return verdictOn(plainText(output).trimEnd().split('\n').at(-1) ?? '') !== undefined;
}

/** A line of an agent's report as a person should read it. Ralph gives its own account of the verdict and the evidence. */
export function forReading(line: string): string | undefined {
  const plain = plainText(line).trim();
  if (
    /^---(?:END-)?PROGRESS---$/.test(plain) ||
    verdictOn(plain) ||
    EVIDENCE.test(plain.slice(0, LONGEST_LINE))
  )
    return undefined;
  return PATTERN.test(plain) ? plain.replace(PATTERN, 'Learned: ') : line;
}

function evidenceIn(lines: readonly string[]): Verdict['tests'] {
  const tests: Verdict['tests'] = new Map();
  for (const line of lines) {
    const [, number, test] = EVIDENCE.exec(line.slice(0, LONGEST_LINE)) ?? [];
    if (test) tests.set(Number(number), [...(tests.get(Number(number)) ?? []), test.trim()].slice(-20));
  }
  return tests;
}

export function readVerdict(finalText: string, prompt = ''): Verdict {
  // An agent command may echo its prompt, with the examples in it.
  const text = plainText(prompt ? finalText.replace(prompt.trim(), '') : finalText);
  const lines = text.split('\n');
  const start = lines.findLastIndex((line) => line.trim() === '---PROGRESS---');
  const end = lines.findLastIndex((line) => line.trim() === '---END-PROGRESS---');
  const report = start >= 0 && end > start ? lines.slice(start + 1, end) : [];
  const verdicts = lines.flatMap((line) => verdictOn(line) ?? []);
  // The promise is often printed from habit, so it does not take back a failure.
  const explicit = lines
    .filter((line) => !line.includes('<promise>'))
    .flatMap((line) => verdictOn(line) ?? []);
  const last = lastVerdictIn(lines);
  return {
    reason: '',
    // Only a plain SUCCESS takes back a failure.
    ...((last?.says !== 'success' && last) || (explicit.at(-1) ?? verdicts.at(-1) ?? last)),
    tests: evidenceIn(lines),
    summary: shorten(
      report
        .filter((line) => !PATTERN.test(line) && !EVIDENCE.test(line))
        .join('\n')
        .trim(),
      2000,
    ),
    patterns: report
      .filter((line) => PATTERN.test(line))
      .map((line) => line.replace(PATTERN, '').trim())
      .filter(Boolean)
      .slice(0, 10),
  };
}
