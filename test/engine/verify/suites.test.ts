/** Suites as they really are: failing already, flaky, cached or slow. */
import { describe, expect, test } from 'vitest';
import { config, exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';
import {
  agentWrites,
  type Files,
  KITS,
  levels,
  manifest,
  OLD_CODE,
  oldTests,
  testProject,
  wasReviewed,
} from '../../support/testProjects';

const kit = KITS.nodeTest;
const [adds, halves] = oldTests(kit);
const suite = (...each: string[]) => kit.suite('add, half', ...each);
const failing = kit.test('rounds', 'half(3, 0)', 1);
const DOCS = { 'README.md': '# Calc\n' };

describe('with a test that fails already', () => {
  const before = { [kit.tests]: suite(adds, halves, failing) };

  test.for<[string, number, Files]>([
    ['it may go on failing', 0, DOCS],
    ['no other old test may fail', 1, { [kit.source]: kit.code({ ...OLD_CODE, add: 'a - b' }) }],
    ['no new test may fail', 1, { [kit.newTests]: suite(kit.test('adds zero', 'add(2, 0)', 3)) }],
  ])('under ignore, %s', async ([, code, work]) => {
    const box = testProject(kit, before);
    agentWrites(box, work);
    const output = await exits(code, box.run('--baseline', 'ignore', '--max-attempts', '1'));
    expect(output.includes('These tests did not fail before: adds')).toBe(code === 1);
  });

  test.for<[string, Files]>([
    ['proven', { [kit.source]: kit.code({ ...OLD_CODE, half: 'Math.floor(a / 2)' }) }],
    ['failed', { [kit.tests]: suite(adds, halves, kit.test('rounds', 'half(3, 0)', 1.5)) }],
  ])('under require, the story that makes it pass ends %s', async ([level, work]) => {
    const box = testProject(kit, before);
    agentWrites(box, work);
    await box.run('--baseline', 'require', '--max-attempts', '1');
    expect(await levels(box)).toEqual([level]);
  });
});

describe('a test that fails now and then', () => {
  // It fails in the given runs of the suite, counted from 1.
  const flaky = (...runs: number[]) =>
    `import { appendFileSync, readFileSync } from 'node:fs';\n${suite(kit.rawTest('connects', `const path = process.env.SCRATCH + '/runs';\n  appendFileSync(path, 'x');\n  assert.ok(![${runs}].includes(readFileSync(path).length))`))}`;

  test('costs no attempt if it is old and then passes twice, and is reported', async () => {
    const box = testProject(kit, { 'test/net.test.js': flaky(2) });
    agentWrites(box, DOCS);
    await exits(0, box.run('--max-attempts', '1'));
    expect(box.read('../runs')).toHaveLength(4);
    expect(box.read('.git/ralph/main/report.md')).toContain('flaky: connects');
  });

  test.for<[string, Files, Files]>([
    ['passes only once', { 'test/net.test.js': flaky(2, 4) }, DOCS],
    ['is new', {}, { 'test/net.test.js': flaky(1) }],
    ['was changed', { 'test/net.test.js': flaky(9) }, { 'test/net.test.js': flaky(2) }],
  ])('fails the attempt if it %s', async ([, before, work]) => {
    const box = testProject(kit, before);
    agentWrites(box, work);
    expect(await exits(1, box.run('--max-attempts', '1'))).toContain('The check "npm test" failed');
  });
});

test('a check that answers from a cache is uncounted, and has not failed', async () => {
  const cached =
    'if [ -e "$SCRATCH/cache" ]; then echo "cache hit, replaying logs"; else node --test && touch "$SCRATCH/cache"; fi';
  const box = testProject(kit, { 'package.json': manifest(cached, { type: 'module' }) });
  agentWrites(box, DOCS);
  await exits(0, box.run('--max-attempts', '1'));
  expect([await levels(box), wasReviewed(box)]).toEqual([['checked'], false]);
});

test('a test that the user removes between two stories is not held against the agent', async () => {
  const box = testProject(kit, { 'prd.md': prd('Cart', 'Tax') });
  box.agent(`[ $RALPH_STORY_ID = US-001 ] || gate second; ${WRITES_FILE}`);
  const { result } = box.startRun();
  await box.reached('second');
  box.commit({ [kit.tests]: suite(adds) }, 'Drop a test');
  box.open('second');
  await exits(0, result);
  expect(wasReviewed(box)).toBe(false);
});

test('a check that counting would break runs without it', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  await exits(0, box.run('--check', '[ -z "$NODE_OPTIONS" ]', '--max-attempts', '1'));
});

describe('final checks', () => {
  const slow = 'echo run >> "$SCRATCH/slow"; test -e fixed || { echo The slow suite is red; exit 1; }';

  test('run once, after the last story', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax'), fixed: '', ...config({ finalChecks: [slow] }) });
    expect(await exits(0, box.run())).toContain('The final checks pass');
    await exits(0, box.run());
    expect(box.read('../slow')).toBe('run\n');
  });

  test('get a round of fixes, which has to pass them', async () => {
    const box = sandbox({ 'prd.md': prd('Cart'), ...config({ finalChecks: [slow] }) });
    box.agent(`${WRITES_FILE}; [ "$RALPH_STORY_ID $RALPH_ATTEMPT" != "final-checks 2" ] || touch fixed`);
    await exits(0, box.run());
    expect(box.prompts()[1]).toContain('The slow suite is red');
    expect(box.subjects()).toEqual([
      'feat(US-001): Cart',
      'fix(final-checks): Fix what the final checks found',
    ]);
  });

  test('fail the run if they stay red, and the next run tries again', async () => {
    const box = sandbox({ 'prd.md': prd('Cart'), ...config({ finalChecks: [slow] }) });
    expect(await exits(1, box.run('--max-attempts', '1'))).toContain('The final checks do not pass');
    box.commit({ fixed: '' }, 'Fix it');
    expect(await exits(0, box.run())).toContain('The final checks pass');
  });
});

describe('a loosened compiler or linter', () => {
  const before = {
    'prd.md': prd('Cart'),
    'tsconfig.json': '{ "compilerOptions": { "strict": true }, "include": ["src"] }',
    'eslint.config.js': "export default [{ rules: { 'no-undef': 'error' } }];",
    'pyproject.toml': '[project]\nname = "a"\n[tool.ruff.lint]\nignore = ["E501"]\n',
    'src/old.ts': '// @ts-nocheck\n',
  };

  test.for<[boolean, Files]>([
    [true, { 'src/a.ts': '// @ts-nocheck\n' }],
    [true, { 'src/a.js': '/* eslint-disable */\n' }],
    [true, { 'a.py': '# ruff: noqa\n' }],
    [true, { 'tsconfig.json': '{ "compilerOptions": { "strict": false }, "include": ["src"] }' }],
    [true, { 'tsconfig.json': '{ "compilerOptions": {}, "include": ["src"] }' }],
    [
      true,
      {
        'tsconfig.json':
          '{ "compilerOptions": { "strict": true }, "include": ["src"], "exclude": ["src/a.ts"] }',
      },
    ],
    [true, { 'eslint.config.js': "export default [{ rules: { 'no-undef': 'off' } }];" }],
    [true, { '.eslintignore': 'src/a.js\n' }],
    [true, { 'pyproject.toml': '[project]\nname = "a"\n[tool.ruff.lint]\nignore = ["E501", "F821"]\n' }],
    [
      false,
      {
        'src/a.js': '// eslint-disable-next-line no-undef\nrun();\n',
        'src/old.ts': '// @ts-nocheck\nrun();\n',
      },
    ],
    [
      false,
      {
        'tsconfig.json':
          '{\n  "compilerOptions": { "strict": true, "noUnusedLocals": true },\n  "include": ["src", "test"],\n  "exclude": ["dist"]\n}',
      },
    ],
    [false, { 'pyproject.toml': '[project]\nname = "b"\nexclude = ["x"]\n[tool.ruff.lint]\nignore = []\n' }],
  ])('goes to the reviewer: %s, for %j', async ([isAsked, work]) => {
    const box = sandbox(before);
    agentWrites(box, work);
    await exits(isAsked ? 1 : 0, box.run('--check', 'true', '--max-attempts', '1'));
    expect(wasReviewed(box)).toBe(isAsked);
  });
});
