import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Tail } from '../process/output';
import { LONGEST_MESSAGE, type TestResult } from './results';
import { type Runner, withOptions } from './runner';

const STARTED = /^=== (?:RUN|PAUSE|CONT|NAME) +(\S+)/;
const ENDED = /^\s*--- (PASS|FAIL|SKIP): (\S+)/;
const PACKAGE_ENDED = /^(ok|FAIL)\s*\t(\S+)/;
const OUTCOMES: Record<string, TestResult['outcome']> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };
const MOST_HELD = 256 * 1024;

/** `-json` would also change what `go list` and `go vet` print, so this reads the lines of `-v`. */
export const go: Runner = ({ command, root, folder, only }) => {
  const hasModule = [root, folder].some((dir) =>
    ['go.mod', 'go.work'].some((name) => existsSync(join(dir, name))),
  );
  if (!hasModule && !/\bgo test\b/.test(command)) return undefined;
  const names = [...new Set(only?.tests.map(({ suite, title }) => suite[1] ?? title))];
  const canNarrow = names.length > 0 && names.length < 200 && names.every((name) => /^\w+$/.test(name));
  const isVerbose = /\s-v\b/.test(`${command} ${process.env.GOFLAGS ?? ''}`);
  const results: TestResult[] = [];
  // Go names a package only after its tests.
  let tests: TestResult[] = [];
  let held: Tail | undefined;
  let [current, said] = ['', new Map<string, string>()];

  /** Returns what Go would have printed without `-v`, which for a package that passes is its last line alone. */
  const read = (line: string): string => {
    const [started, ended, packageEnded] = [STARTED, ENDED, PACKAGE_ENDED].map((pattern) =>
      pattern.exec(line),
    );
    if (packageEnded) {
      const [, verdict, name = ''] = packageEnded;
      const output = verdict === 'ok' ? '' : (held?.text ?? '');
      if (verdict !== 'ok' && !tests.some(({ outcome }) => outcome === 'failed'))
        tests.push({
          suite: [],
          title: '',
          outcome: 'failed',
          message: (output + line).slice(-LONGEST_MESSAGE),
        });
      for (const test of tests) results.push({ ...test, suite: [name, ...test.suite] });
      [tests, held, said] = [[], undefined, new Map<string, string>()];
      return output + line;
    }
    if (started) [current, held] = [started[1] ?? '', held ?? new Tail(MOST_HELD)];
    else if (ended) {
      const [, word = '', name = ''] = ended;
      const suite = name.split('/');
      const title = suite.pop() ?? '';
      tests.push({
        suite,
        title,
        outcome: OUTCOMES[word] ?? 'failed',
        message: word === 'FAIL' ? said.get(name) : undefined,
      });
      if (word === 'FAIL') held?.add(line);
    } else if (held) {
      said.set(current, ((said.get(current) ?? '') + line).slice(0, LONGEST_MESSAGE));
      held.add(line);
    }
    return held ? '' : line;
  };
  return {
    env: withOptions('GOFLAGS', '-v', canNarrow && `-run=^(${names.join('|')})$`),
    onLine(line) {
      const quiet = read(line);
      return isVerbose ? line : quiet;
    },
    results: () => results,
  };
};
