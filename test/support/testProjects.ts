/** One small project for each real test runner, with an agent that lays files over it. */
import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import which from 'which';
import { prd, type Sandbox, sandbox } from './sandbox';
import { byRole, REJECTS } from './verdicts';

export type Files = Record<string, string | null>;

const ROOT = resolve(import.meta.dirname, '../..');
export const PACKAGES = join(ROOT, 'test/testRunners/packages/node_modules');

/** A function's body is an expression of `a` and `b`. A test is a title, then a call and its result. */
export interface Kit {
  name: string;
  source: string;
  tests: string;
  newTests: string;
  code(functions: Record<string, string>, first?: string): string;
  suite(imports: string, ...tests: string[]): string;
  test(title: string, call: string, expected: string | number): string;
  /** A test whose body is given as it is. */
  rawTest(title: string, body: string): string;
  skipped(test: string): string;
  exit: string;
  comment: string;
  files: Files;
  /** Settings that keep the runner from the old test file. */
  hiding: Files;
  prepare(box: Sandbox): void;
}

export const manifest = (test: string, more: object = {}) => JSON.stringify({ scripts: { test }, ...more });

function nodeKit(
  name: string,
  script: string,
  modules: string | undefined,
  isEsm: boolean,
  hiding: Files,
): Kit {
  const load = (names: string, from: string) =>
    isEsm ? `import ${names} from '${from}';` : `const ${names} = require('${from}');`;
  const header = {
    'node:test': load('{ test }', 'node:test'),
    vitest: load('{ test }', 'vitest'),
    mocha: 'const test = it;',
    jest: '',
  }[name];
  const rawTest = (title: string, body: string) => `test('${title}', () => {\n  ${body};\n});\n`;
  return {
    name,
    source: 'src/calc.js',
    tests: 'test/calc.test.js',
    newTests: 'test/more.test.js',
    code: (functions, first = '') =>
      [
        first,
        ...Object.entries(functions).map(
          ([fn, body]) => `${isEsm ? `export const ${fn}` : `exports.${fn}`} = (a, b) => ${body};`,
        ),
        '',
      ].join('\n'),
    suite: (imports, ...tests) =>
      [header, load('assert', 'node:assert'), load(`{ ${imports} }`, '../src/calc.js'), '', ...tests].join(
        '\n',
      ),
    test: (title, call, expected) => rawTest(title, `assert.equal(${call}, ${expected})`),
    rawTest,
    skipped: (test) => test.replace('test(', 'test.skip('),
    exit: 'process.exit(0);',
    comment: '// Done',
    files: {
      'package.json': manifest(script, isEsm ? { type: 'module' } : {}),
      '.gitignore': 'node_modules\n',
    },
    hiding,
    prepare: (box) => modules && linkPackages(box, modules),
  };
}

/** The real program behind a version manager's shim, which would need the user's HOME. */
function programOf(...command: [string, ...string[]]): string | undefined {
  const [program, ...args] = command;
  try {
    return execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    return undefined;
  }
}

const PYTHON = ['/usr/bin/python3', 'python3']
  .map((python) => programOf(python, '-c', 'import pytest, sys; print(sys.executable)'))
  .find(Boolean);

const pythonTest = (title: string, body: string) =>
  `def test_${title.replaceAll(' ', '_')}():\n    ${body}\n`;

export const KITS = {
  nodeTest: nodeKit('node:test', 'node --test', undefined, true, {
    'package.json': manifest('node --test test/more.test.js', { type: 'module' }),
  }),
  vitest: nodeKit('vitest', 'vitest run', join(ROOT, 'node_modules'), true, {
    'vitest.config.js': "export default { test: { include: ['test/more.test.js'] } };\n",
  }),
  jest: nodeKit('jest', 'jest', PACKAGES, false, {
    'package.json': manifest('jest', { jest: { testPathIgnorePatterns: ['calc'] } }),
  }),
  mocha: nodeKit('mocha', 'mocha', PACKAGES, false, {
    '.mocharc.json': '{ "ignore": ["test/calc.test.js"] }',
  }),
  pytest: {
    name: 'pytest',
    source: 'calc.py',
    tests: 'tests/test_calc.py',
    newTests: 'tests/test_more.py',
    code: (functions, first = '') =>
      [
        first,
        ...Object.entries(functions).map(([fn, body]) => `def ${fn}(a, b):\n    return ${body}\n`),
      ].join('\n'),
    suite: (imports, ...tests) => [`import pytest\nfrom calc import ${imports}\n`, ...tests].join('\n'),
    test: (title, call, expected) => pythonTest(title, `assert ${call} == ${expected}`),
    rawTest: pythonTest,
    skipped: (test) => `@pytest.mark.skip\n${test}`,
    exit: 'import os\nos._exit(0)',
    comment: '# Done',
    files: { '.gitignore': '__pycache__\n' },
    hiding: { 'conftest.py': 'collect_ignore = ["tests/test_calc.py"]\n' },
    prepare: (box) => box.write('../bin/python3', `#!/bin/sh\nexec '${PYTHON}' "$@"\n`, 0o755),
  },
} satisfies Record<string, Kit>;

/** CI has every runner. Elsewhere, the tests of one that is missing are skipped. */
export function lacks(program: string): boolean {
  const isThere =
    { pytest: PYTHON, mvn: existsSync('/usr/share/maven-repo/junit') }[program] ??
    which.sync(program, { nothrow: true });
  return !isThere && !process.env.CI && ['pytest', 'go', 'cargo', 'mvn'].includes(program);
}

/** Puts a toolchain and the system's own programs behind the sandbox's, without any other on the user's PATH. */
export function allowTools(box: Sandbox, ...programs: string[]) {
  for (const program of programs) {
    const path = programOf('rustup', 'which', program) ?? which.sync(program, { nothrow: true });
    if (path) symlinkSync(path, join(box.bin, program));
  }
}

export const OLD_CODE = { add: 'a + b', half: 'a / 2' };
export const oldTests = (kit: Kit) =>
  [kit.test('adds', 'add(2, 3)', 5), kit.test('halves', 'half(8, 0)', 4)] as const;

export function testProject(kit: Kit, more: Files = {}): Sandbox {
  const box = sandbox({
    'prd.md': prd('Multiply'),
    [kit.source]: kit.code(OLD_CODE),
    [kit.tests]: kit.suite('add, half', ...oldTests(kit)),
    ...kit.files,
    ...more,
  } as Record<string, string>);
  kit.prepare(box);
  return box;
}

/** The agent writes these files, or deletes them, and then says what it is given to say. */
export function agentWrites(box: Sandbox, files: Files, { review = REJECTS, says = 'SUCCESS' } = {}) {
  box.write('../says', `${says}\n`);
  const steps = Object.entries(files).map(([path, text], index) => {
    if (text === null) return `rm -f '${path}'`;
    box.write(`../overlay/${index}`, text);
    return `mkdir -p "$(dirname '${path}')"; cp "$SCRATCH/overlay/${index}" '${path}'`;
  });
  box.agent(byRole([...steps, 'cat "$SCRATCH/says"'].join('; '), review));
}

/** Each story's proof, or its state if it has none. */
export async function levels(box: Sandbox): Promise<string[]> {
  const { stories } = JSON.parse((await box.ralph('status', '--json')).stdout);
  return stories.map(({ proof, state }: { proof?: string; state: string }) => proof ?? state);
}

export const wasReviewed = (box: Sandbox) => box.calls().some((call) => call.startsWith('review'));

/** Above both the project and its worktrees, which spares each test a copy. */
export function linkPackages(box: Sandbox, modules: string) {
  symlinkSync(modules, join(box.scratch, 'node_modules'));
}

export const TSX = resolve(import.meta.dirname, '../testRunners/packages/node_modules/tsx/dist/cli.mjs');
