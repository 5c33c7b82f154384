import { plainText } from '../base/terminalText';
import { LONGEST_MESSAGE, type TestResult } from './results';
import type { Runner } from './runner';

// With --nocapture, what any test prints can stand right before a name, or between that and its result.
const NAMED =
  /test (\S+|\S+ - .*?\(line \d+\))(?: - should panic| - compile(?: fail)?)? \.\.\. (ok$|ignored\b|FAILED$)?/gm;
const FAILURE_OF = /^---- (.+) stdout ----/;
const OUTCOMES: Record<string, TestResult['outcome']> = { ok: 'passed', ignored: 'skipped' };

/** Cargo's JSON needs a nightly compiler, so this reads its lines. */
export const cargo: Runner = ({ command, only }) => {
  const results: TestResult[] = [];
  const byName = new Map<string, TestResult>();
  // Their results were lost in what they printed. The list of failures at the end tells.
  const unknown = new Set<TestResult>();
  let isInFailures = false;
  let explained: TestResult | undefined;
  const names = [...new Set(only?.tests.map(({ title }) => title))];
  const canNarrow = names.length > 0 && names.length < 200 && names.every((name) => /^\w+$/.test(name));
  const isPlain = /^cargo test(?: --(?:workspace|all|all-features|locked|offline|release))*$/.test(command);
  return {
    command:
      only && isPlain ? `${command} --no-fail-fast${canNarrow ? ` -- ${names.join(' ')}` : ''}` : undefined,
    onLine(line) {
      const plain = plainText(line).replace('\r', '');
      const [, failedName] = FAILURE_OF.exec(plain) ?? [];
      for (const [, name = '', word] of plain.includes(' ... ') ? plain.matchAll(NAMED) : []) {
        // A documentation test is named after its line, which any edit above it moves.
        const suite = name.replace(/ \(line \d+\)/, '').split('::');
        const test = { title: suite.pop() ?? '', suite, outcome: OUTCOMES[word ?? ''] ?? 'failed' };
        results.push(test);
        byName.set(name, test);
        if (!word) unknown.add(test);
      }
      if (plain.startsWith('test result: ')) {
        for (const test of unknown) test.outcome = 'passed';
        [isInFailures, explained] = [false, undefined];
        unknown.clear();
      } else if (failedName !== undefined || plain.startsWith('failures:'))
        [isInFailures, explained] = [true, byName.get(failedName ?? '')];
      else if (explained) explained.message = ((explained.message ?? '') + line).slice(0, LONGEST_MESSAGE);
      const listed = isInFailures && byName.get(failedName ?? plain.trim());
      if (listed) unknown.delete(listed);
      return line;
    },
    results: () => results,
  };
};
