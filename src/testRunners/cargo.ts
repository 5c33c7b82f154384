import { plainText } from '../base/terminalText';
import { LONGEST_MESSAGE, type TestResult } from './results';
import type { Runner } from './runner';

const RESULT = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b/;
const FAILURE_OF = /^---- (.+) stdout ----/;
const OUTCOMES: Record<string, TestResult['outcome']> = {
  ok: 'passed',
  FAILED: 'failed',
  ignored: 'skipped',
};

/** Cargo's JSON needs a nightly compiler, so this reads its lines. */
export const cargo: Runner = ({ command, only }) => {
  const results: TestResult[] = [];
  const failed = new Map<string, TestResult>();
  let explained: TestResult | undefined;
  const names = [...new Set(only?.tests.map(({ title }) => title))];
  const canNarrow = names.length > 0 && names.length < 200 && names.every((name) => /^\w+$/.test(name));
  const isPlain = /^cargo test(?: --(?:workspace|all|all-features|locked|offline|release))*$/.test(command);
  return {
    command:
      only && isPlain ? `${command} --no-fail-fast${canNarrow ? ` -- ${names.join(' ')}` : ''}` : undefined,
    onLine(line) {
      const [, name, word = ''] = (line.startsWith('test ') && RESULT.exec(plainText(line))) || [];
      const [, failedName] = FAILURE_OF.exec(line) ?? [];
      if (name) {
        // A documentation test is named after its line, which any edit above it moves.
        const suite = name.replace(/ \(line \d+\)/, '').split('::');
        const test = { title: suite.pop() ?? '', suite, outcome: OUTCOMES[word] ?? 'failed' };
        results.push(test);
        if (word === 'FAILED') failed.set(name, test);
      } else if (failedName !== undefined || line.startsWith('failures:'))
        explained = failed.get(failedName ?? '');
      else if (explained) explained.message = ((explained.message ?? '') + line).slice(0, LONGEST_MESSAGE);
      return line;
    },
    results: () => results,
  };
};
