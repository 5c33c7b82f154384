/** Counting tests never changes what a check runs, what it reports or how it ends. */
import { spawnSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { cargo } from '../../src/testRunners/cargo';
import { config, prd, type Sandbox, sandbox } from '../support/sandbox';
import {
  allowTools,
  type Files,
  KITS,
  lacks,
  linkPackages,
  manifest,
  PACKAGES,
  testProject,
} from '../support/testProjects';

interface Case {
  command: string;
  files?: Files;
  prepare?: (box: Sandbox) => void;
  /** The tests that pass and that fail. */
  counts: [number, number];
}

const { nodeTest, vitest, jest, mocha, pytest } = KITS;
const failing = (kit: typeof jest) => ({
  [kit.newTests]: kit.suite('add', kit.test('is wrong', 'add(1, 1)', 3)),
});
const OWN = '$SCRATCH/own';

// Times vary, and so does the order of the two streams.
const linesOf = (text: string, command: string) =>
  stripVTControlCharacters(text)
    .replace(/ \(?[\d.]+ ?m?s\)?$|\t\(cached\)$/gm, '')
    .split('\n')
    .filter(
      (line) =>
        line.trim() && !/\d\s?m?s\b|\d:\d\d|^\s+at |^\s*Compiling/.test(line) && !line.includes(command),
    )
    .map((line) => line.trim())
    .sort();

async function expectUnchanged(box: Sandbox, { command, prepare, counts: [passed, failed] }: Case) {
  prepare?.(box);
  const own = () => [box.exists('../own'), box.exists('../own') && box.remove('../own')][0];
  const plain = spawnSync('sh', ['-c', command], {
    cwd: box.root,
    env: { ...box.env, CI: '1' },
    encoding: 'utf8',
  });
  const wroteOwn = own();
  box.git('clean', '-fdxq');
  const { output } = await box.run('--check', command, '--baseline', 'require', '--max-attempts', '1');
  const [{ log }] = box.events('stepStarted') as unknown as [{ log: string }];
  const printed = box
    .read(`.git/ralph/main/${log}`)
    .replaceAll(box.worktrees().check1, box.root)
    .split(/^.?✗ .* failed/m)[0];
  if (failed === 0) expect(linesOf(printed, command)).toEqual(linesOf(plain.stdout + plain.stderr, command));
  expect([own(), plain.status === 0], plain.stdout + plain.stderr).toEqual([wroteOwn, failed === 0]);
  expect(box.events('attemptEnded'), output).toMatchObject([
    { checks: [{ outcome: failed === 0 ? 'passed' : 'failed', tests: { passed, failed } }] },
  ]);
}

const inheriting = 'from tests.base import Base\nclass TestSub(Base):\n    pass\n';
const base = 'class Base:\n    def test_inherited(self):\n        assert True\n';
const unit = (body: string) =>
  `import unittest\nclass T(unittest.TestCase):\n    def test_one(self):\n        ${body}\n`;

const BY_KIT: [typeof jest, Case[]][] = [
  [
    nodeTest,
    [
      { command: 'node --test --test-reporter=dot', counts: [2, 0] },
      { command: 'node --test', files: failing(nodeTest), counts: [2, 1] },
    ],
  ],
  [
    vitest,
    [
      { command: 'npm test', counts: [2, 0] },
      {
        command: 'npm test',
        files: {
          'vitest.config.js': "export default { test: { reporters: [['verbose', { summary: false }]] } };\n",
        },
        counts: [2, 0],
      },
      { command: `npm test -- --reporter=json --outputFile=${OWN}`, files: failing(vitest), counts: [2, 1] },
    ],
  ],
  [
    jest,
    [
      { command: 'npm test', counts: [2, 0] },
      {
        command: 'npm test',
        files: {
          'package.json': manifest('jest', { jest: { testResultsProcessor: './own.js' } }),
          'own.js':
            "module.exports = (all) => (require('fs').writeFileSync(process.env.SCRATCH + '/own', ''), all);",
        },
        counts: [2, 0],
      },
      { command: 'npm test -- --bail more', files: failing(jest), counts: [0, 1] },
    ],
  ],
  [mocha, [{ command: 'npm test -- --no-deprecation --reporter dot', counts: [2, 0] }]],
  [
    pytest,
    [
      { command: 'python3 -m pytest', counts: [2, 0] },
      { command: 'PYTHONPATH=. python3 -m pytest', counts: [2, 0] },
      { command: 'python3 -m pytest -k adds && python3 -m pytest -k halves', counts: [2, 0] },
      {
        command: 'python3 -m pytest',
        files: { 'pytest.ini': '[pytest]\naddopts = --junitxml=$SCRATCH/own\n' },
        counts: [2, 0],
      },
      {
        command: 'python3 -m pytest',
        prepare: (box) => (box.env.PYTEST_ADDOPTS = '-k adds'),
        counts: [1, 0],
      },
      {
        command: 'python3 -m pytest',
        files: { 'tests/test_sub.py': inheriting, 'tests/base.py': base },
        counts: [3, 0],
      },
      { command: 'python3 -m pytest --color=yes', files: failing(pytest), counts: [2, 1] },
      { command: 'python3 -m unittest -v', files: { 'test_unit.py': unit('print(1)') }, counts: [1, 0] },
      {
        command: 'python3 -m unittest',
        files: { 'test_unit.py': unit('with self.subTest(1): self.fail()') },
        counts: [0, 1],
      },
      {
        command: 'python3 -m unittest',
        files: { 'test_unit.py': unit('pass').replace('test_one', 'test_case') },
        counts: [1, 0],
      },
    ],
  ],
];

for (const [kit, cases] of BY_KIT)
  describe.skipIf(lacks(kit.name))(kit.name, () => {
    test.for(cases)('$command with $files', (each) => expectUnchanged(testProject(kit, each.files), each));
  });

const goTest = (name: string, body: string, head = '') =>
  `${head}package calc\n\nimport (\n\t"fmt"\n\t"testing"\n)\n\nfunc Test${name}(t *testing.T) {\n\tfmt.Print("no line break")\n\t${body}\n}\n`;
const GO = {
  'go.mod': 'module calc\n\ngo 1.19\n',
  'a_test.go': goTest('Prints', ''),
  'b_test.go': goTest('Tagged', 't.Fail()', '//go:build slow\n\n'),
};
const CARGO = {
  'Cargo.toml': '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
  '.gitignore': 'target\nCargo.lock\n',
  'src/lib.rs':
    '#[test]\nfn prints() { println!("one\\ntwo"); }\n#[test]\nfn fails() { print!("three"); assert!(false); }\n',
};
const PLAYWRIGHT = {
  'playwright.config.js':
    "module.exports = { reporter: [['dot'], ['json', { outputFile: process.env.SCRATCH + '/own' }]] };",
  'a.spec.js':
    "const { test, expect } = require('@playwright/test');\ntest.describe('sums', () => test('adds', () => expect(1 + 1).toBe(2)));",
  'package.json': manifest('playwright test'),
};

test.for<Case & { tools: string[] }>([
  { tools: ['go'], command: 'go test ./...', files: GO, counts: [1, 0] },
  {
    tools: ['go'],
    command: 'go test ./...',
    files: GO,
    prepare: (box) => box.write('../.config/go/env', 'GOFLAGS=-tags=slow\n'),
    counts: [1, 1],
  },
  ...['', '--test-threads=1'].map((flag) => ({
    tools: ['cargo', 'rustc', 'cc', 'ld'],
    command: `cargo test -- --nocapture ${flag}`,
    files: CARGO,
    counts: [1, 1] as [number, number],
  })),
  {
    tools: [],
    command: 'npm test',
    files: PLAYWRIGHT,
    prepare: (box) => linkPackages(box, PACKAGES),
    counts: [1, 0],
  },
])('$command with $tools', async (each, { skip }) => {
  skip(lacks(each.tools[0] ?? ''));
  const box = sandbox({ 'prd.md': prd('Cart'), ...each.files } as Record<string, string>);
  allowTools(box, ...each.tools);
  await expectUnchanged(box, each);
});

// Cargo's threads share one stream, so a real run shows only one of these orders.
test('Cargo is read right wherever the words of a test land', () => {
  const pieces = ['test fails ... ', 'FAILED', '\n', 'test prints ... ', 'ok', '\n'];
  const ending = '\nfailures:\n\nfailures:\n    fails\n\ntest result: FAILED. 1 passed; 1 failed\n';
  for (const printed of ['three', 'one\ntwo\n'])
    for (const at of pieces.keys()) {
      const reader = cargo({ command: 'cargo test', root: '', folder: '', env: {}, scratch: '' })!;
      const output = pieces.toSpliced(at, 0, printed).join('') + ending;
      for (const line of output.split(/(?<=\n)/)) reader.onLine!(line);
      expect(reader.results(), output).toMatchObject([
        { title: 'fails', outcome: 'failed' },
        { title: 'prints', outcome: 'passed' },
      ]);
    }
});

test('where counting fails, Ralph says why', async () => {
  const box = testProject(nodeTest, config({ checks: ['NODE_OPTIONS=--no-warnings node --test'] }));
  expect((await box.run()).output).toMatch(/cannot count the tests in .* because it replaces NODE_OPTIONS/);
});
