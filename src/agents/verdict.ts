/** Reads the report and the verdict with which an agent ends. */
import { plainText } from '../base/terminalText';
import { oneLine, shorten } from '../base/text';

export interface Verdict {
  /** Absent when the agent gave none, which leaves it to the checks. */
  says?: 'success' | 'failure' | 'needs-review';
  reason: string;
  summary: string;
  patterns: string[];
}

const VERDICT =
  /^(?:(SUCCESS|<promise>COMPLETE<\/promise>)[.!]?|(FAILURE|NEEDS-REVIEW)(?:\s*[:–—-]\s*(.*)|\.)?)$/;

/** A marker counts only alone on its line. Models like to set it in bold. */
function verdictOn(line: string): Pick<Verdict, 'says' | 'reason'> | undefined {
  const match = line.length < 2000 ? VERDICT.exec(line.replaceAll('**', '').trim()) : null;
  if (!match) return undefined;
  const says = match[1] ? 'success' : match[2] === 'FAILURE' ? 'failure' : 'needs-review';
  return { says, reason: shorten(oneLine(match[3] ?? ''), 500) };
}

export function hasVerdictLine(output: string): boolean {
  return verdictOn(plainText(output).trimEnd().split('\n').at(-1) ?? '') !== undefined;
}

export function readVerdict(finalText: string, prompt = ''): Verdict {
  // An agent command may echo its prompt, with the examples in it.
  const text = plainText(prompt ? finalText.replace(prompt.trim(), '') : finalText);
  const lines = text.split('\n');
  const start = lines.findLastIndex((line) => line.trim() === '---PROGRESS---');
  const end = lines.findLastIndex((line) => line.trim() === '---END-PROGRESS---');
  const report = start >= 0 && end > start ? lines.slice(start + 1, end) : [];
  const pattern = /^\s*(?:[-*] )?PATTERN:\s*/;
  const verdicts = lines.flatMap((line) => verdictOn(line) ?? []);
  // The promise is often printed from habit, so it does not take back a failure.
  const explicit = lines
    .filter((line) => !line.includes('<promise>'))
    .flatMap((line) => verdictOn(line) ?? []);
  return {
    reason: '',
    ...(explicit.at(-1) ?? verdicts.at(-1)),
    summary: shorten(
      report
        .filter((line) => !pattern.test(line))
        .join('\n')
        .trim(),
      2000,
    ),
    patterns: report
      .filter((line) => pattern.test(line))
      .map((line) => line.replace(pattern, '').trim())
      .filter(Boolean)
      .slice(0, 10),
  };
}
