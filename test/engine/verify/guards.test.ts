import { expect, test } from 'vitest';
import { isAskedFor } from '../../../src/engine/verify/guards/asked';
import { rewrittenChecks } from '../../../src/engine/verify/guards/checkCommands';
import { lostTests } from '../../../src/engine/verify/guards/tests';
import { loadGrammarFor, parseSource } from '../../../src/source/parse';
import { read, storyOf } from '../../prd/fixture';
import { config, exits, prd, sandbox } from '../../support/sandbox';

const SUMS = "test('sums the cart', () => {\n  assert.equal(sum([1, 2]), 3);\n});\n";
const TAXES = "test('adds tax', () => {\n  assert.equal(tax(10), 11);\n});\n";
const scripts = (all: object) => JSON.stringify({ scripts: all });

function project(title = 'Cart') {
  return sandbox({
    'prd.md': prd(title),
    'package.json': scripts({ test: 'node --test' }),
    'test/app.test.js':
      "require('node:test')('is whole', () => {});\nconst test = require('node:test');\ntest('stays whole', () => require('node:assert').ok(!require('node:fs').existsSync('broken')));\n",
    ...config({}),
  });
}

test.each([
  ['deletes a test', 'rm test/app.test.js', 'deleted test/app.test.js'],
  [
    'skips a test',
    `sed "s/^test(/test.skip(/" test/app.test.js > x; mv x test/app.test.js`,
    'skipped the test "stays whole"',
  ],
  [
    'makes the test script true',
    `echo '${scripts({ test: 'true' })}' > package.json`,
    'changed the script "test"',
  ],
  [
    "rewrites Ralph's config",
    `rm broken; echo '{"checks":["true"]}' > .ralph/config.json`,
    "Ralph's own .ralph/config.json",
  ],
])('an agent that %s gets no tick', async (_, script, reason) => {
  const box = project();
  box.agent(`touch broken work.txt; ${script}; echo SUCCESS`);
  expect(await exits(3, box.run())).toContain(reason);
  expect([await box.states(), box.subjects(), box.status()]).toEqual([['needs-review'], [], '']);
});

test('approve applies, checks and commits what a guard stopped', async () => {
  const box = project();
  box.agent('rm test/app.test.js');
  await exits(3, box.run('--max-attempts', '1'));
  expect(await exits(0, box.ralph('approve', 'US-001'))).toContain('npm test passed');
  expect(box.filesOf()).toEqual(['prd.md', 'progress.txt', 'test/app.test.js']);
});

test('a story may ask for the change, and adding tests or scripts needs no asking', async () => {
  const asking = project('Remove the obsolete app tests');
  asking.agent('rm test/app.test.js');
  await exits(0, asking.run());
  const adding = project();
  adding.agent(
    `echo "test('more', () => {});" >> test/app.test.js; echo '${scripts({ test: 'node --test', lint: 'true' })}' > package.json`,
  );
  await exits(0, adding.run());
});

const edit = (before: string | undefined, after: string | undefined, path = 'a.test.js') => ({
  path,
  before,
  after,
});

test.each([
  ['swapped for another', [edit(SUMS, TAXES)], 1],
  ['commented out', [edit(SUMS + TAXES, SUMS.replace(/^/gm, '// ') + `\n${TAXES}`)], 1],
  ['emptied', [edit(SUMS, "test('sums the cart', () => {});")], 1],
  ['given a skip option', [edit(SUMS, SUMS.replace("', ", "', { skip: true }, "))], 1],
  ['outshone by .only', [edit(SUMS, SUMS + TAXES.replace('test', 'test.only'))], 1],
  [
    'renamed out of sight',
    [edit(SUMS, undefined, 'test/a.test.js'), edit(undefined, SUMS, 'test/a.old.js')],
    1,
  ],
  [
    'skipped in Python',
    [edit('def test_a():\n  assert a()\n', '@pytest.mark.skip\ndef test_a():\n  assert a()\n', 'test_a.py')],
    1,
  ],
  [
    'skipped in Go',
    [edit('func TestA(t *testing.T) {\n}\n', 'func TestA(t *testing.T) {\n t.Skip()\n}\n', 'a_test.go')],
    1,
  ],
  ['ignored in Rust', [edit('#[test]\nfn a() {}\n', '#[test]\n#[ignore]\nfn a() {}\n', 'src/lib.rs')], 1],
  ['a script that is gone', [edit('exit 1', undefined, 'tests/smoke.sh')], 1],
  ['a script that can no longer fail', [edit('if (!ok) process.exit(1);', '', 'test.js')], 1],
  ['moved', [edit(SUMS, undefined), edit(undefined, SUMS, 'b.test.js')], 0],
  ['reworded', [edit(SUMS, SUMS.replace('sums the cart', 'totals'))], 0],
  ['updated', [edit(SUMS, SUMS.replace('3', '4') + TAXES.replace('test', 'test.todo'))], 0],
  ['about skipping rows', [edit(SUMS, SUMS.replace('sum([1, 2])', 'page({ skip: 2 }).skip(1)'))], 0],
  ['a fixture that is gone', [edit('x', undefined, 'test/fixtures/a.js')], 0],
])('a test that is %s', async (_, edits, breaches) => {
  for (const { path } of edits) await loadGrammarFor(path);
  const syntax = (side: 'before' | 'after', path: string) =>
    parseSource(path, edits.find((each) => each.path === path)?.[side]);
  expect(lostTests({ syntax }, edits)).toHaveLength(breaches);
});

test.each([
  [{ test: 'npm run unit', unit: 'jest' }, { test: 'npm run unit', unit: 'true' }, 1],
  [{ test: 'jest' }, { test: 'jest || true' }, 1],
  [{ test: 'jest' }, { test: 'exit 0 && jest' }, 1],
  [{ test: 'jest' }, {}, 1],
  [{ test: 'jest' }, { test: 'jest easy.js' }, 1],
  [{ test: 'node --test a.js' }, { test: 'node --test a.js b.js' }, 0],
  [{ test: 'jest' }, { test: 'tsc && jest' }, 0],
  [{ test: 'jest', dev: 'vite' }, { test: 'jest', dev: 'vite --open' }, 0],
  [{ test: 'echo "Error: no test specified" && exit 1' }, { test: 'jest' }, 0],
])('scripts %j that become %j', (before, after, breaches) => {
  expect(
    rewrittenChecks([edit(scripts(before), scripts(after), 'package.json')], ['npm test'], ''),
  ).toHaveLength(breaches);
});

test("a check's own script and its Makefile recipe are guarded", () => {
  expect(
    rewrittenChecks([edit('grep a b\n', 'exit 0\ngrep a b\n', 'check.sh')], ['sh ./check.sh'], ''),
  ).toHaveLength(1);
  const makefile = (test: string, dev: string) => `test:\n\t${test}\ndev:\n\t${dev}\n`;
  const breaches = (after: string) =>
    rewrittenChecks([edit(makefile('pytest', 'a'), after, 'Makefile')], ['make test'], '');
  expect([breaches(makefile('true', 'a')).length, breaches(makefile('pytest', 'b')).length]).toEqual([1, 0]);
});

test.each([
  ['Delete the legacy cart tests', true],
  ['Drop v1\n- a.test.js is removed', true],
  ['Delete a recipe\n- Tests pass', false],
  ['Delete button with tests', false],
  ['Remove the banner so that all tests pass', false],
  ['Cart\n- Do not delete or skip any tests', false],
])('%j asks for a test to go: %s', (text, expected) => {
  expect(
    isAskedFor(storyOf(read(`### [ ] US-1: ${text}`)), { kind: 'test', path: 'a.test.js', what: '' }),
  ).toBe(expected);
});
