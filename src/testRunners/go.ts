import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { Tail } from '../process/output';
import { LONGEST_MESSAGE, type TestResult } from './results';
import { type Runner, withOptions } from './runner';

// What a test prints may lack its line break, so these need not start a line.
const STARTED = /=== (?:RUN|PAUSE|CONT|NAME) +(\S+)/;
const ENDED = /--- (PASS|FAIL|SKIP): (\S+) \(\d/;
const PACKAGE_ENDED = /^(ok|FAIL)\s*\t(\S+)/;
const OUTCOMES: Record<string, TestResult['outcome']> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };
const MOST_HELD = 256 * 1024;

/** `-json` would also change what `go list` and `go vet` print, so this reads the lines of `-v`. */
export const go: Runner = ({ command, root, folder, only, env }) => {
  const hasModule = [root, folder].some((dir) =>
    ['go.mod', 'go.work'].some((name) => existsSync(join(dir, name))),
  );
  if (!hasModule && !/\bgo test\b/.test(command)) return undefined;
  const names = [...new Set(only?.tests.map(({ suite, title }) => suite[1] ?? title))];
  const canNarrow = names.length > 0 && names.length < 200 && names.every((name) => /^\w+$/.test(name));
  // The variable takes the place of what `go env -w` has saved, so it has to start from that.
  const asked = execaSync('go', ['env', 'GOFLAGS'], { cwd: tmpdir(), env, reject: false });
  const GOFLAGS = asked.failed ? env.GOFLAGS : asked.stdout;
  const isVerbose = /\s-v\b/.test(`${command} ${GOFLAGS ?? ''}`);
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
      held?.add(word === 'FAIL' ? line : line.slice(0, ended.index).trimEnd());
    } else if (held) {
      said.set(current, ((said.get(current) ?? '') + line).slice(0, LONGEST_MESSAGE));
      held.add(line);
    }
    return held ? '' : line;
  };
  return {
    env: withOptions({ GOFLAGS }, 'GOFLAGS', '-v', canNarrow && `-run=^(${names.join('|')})$`),
    onLine(line) {
      const quiet = read(line);
      return isVerbose ? line : quiet;
    },
    results: () => results,
  };
};
