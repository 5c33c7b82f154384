/** Needs the grammars that test/support/sandbox's build puts in dist. */
import { expect, test } from 'vitest';
import { strengthOf } from '../../src/source/assertions';
import { mutantsIn } from '../../src/source/gut';
import { loadGrammarFor, parseSource } from '../../src/source/parse';
import { testsIn } from '../../src/source/tests';

async function read(path: string, text: string) {
  await loadGrammarFor(path);
  return parseSource(path, text)!;
}

test.each([
  [
    'a.tsx',
    "describe.skip('é', () => { it('a', () => {}) });\n// it('b', () => {})\ntest.each([1])('c %i', (n: number) => <b />);\ntest.todo('d');\n/x/.test('e')",
    ['a!', 'c %i', 'd!'],
  ],
  [
    'a.py',
    'class TestA:\n    @pytest.mark.skip\n    def test_a(self): pass\n    async def test_b(self): pass\ndef helper(): "def test_c(): pass"',
    ['test_a!', 'test_b'],
  ],
  [
    'a.go',
    'package a\nfunc TestA(t *testing.T) { t.Skip() }\nfunc TestB(t *testing.T) {}\nfunc TestMain(m *testing.M) {}',
    ['TestA!', 'TestB'],
  ],
  ['a.rs', '#[test]\n#[ignore]\nfn a() {}\n#[tokio::test]\nasync fn b() {}\nfn c() {}', ['a!', 'b']],
  [
    'A.java',
    'class A { @Disabled @Test void a() {} @org.junit.Test public void b() {} void c() {} }',
    ['a!', 'b'],
  ],
  ['a.rb', "describe 'x' do\n  xit 'a' do\n  end\n  it 'b' do\n  end\nend", ['a!', 'b']],
  ['A.cs', 'class A { [Fact(Skip = "x")] void A1() {} [Theory] void B() {} void C() {} }', ['A1!', 'B']],
])('the tests of %s are found, and which are skipped', async (path, text, titles) => {
  expect(
    testsIn(await read(path, text)).map(({ title, isSkipped }) => title + (isSkipped ? '!' : '')),
  ).toEqual(titles);
});

test.each([
  ['a.js', "test('a', () => { expect(f(1)).toBe(2); assert.equal(f(2), 3); assert.equal(f(2), 3) })", 2],
  [
    'a.js',
    "test('a', () => { expect(f).toBeDefined(); assert.ok(true); assert.ok(f); expect(f(1)).toBe(f(1)) })",
    0,
  ],
  ['a.js', "test('a', () => { try { assert.equal(f(1), 2) } catch {} })", 0],
  ['a.js', "test('a', () => { for (const [x, y] of rows) assert.equal(f(x), y) })", Infinity],
  ['a.js', "test('a', async () => { await expect(f()).rejects.toThrow(); f(1).should.equal(2) })", 2],
  [
    'a.py',
    'def test_a():\n    assert f(1) == 2\n    assert True\n    with pytest.raises(ValueError):\n        f(0)',
    2,
  ],
  [
    'a.go',
    'package a\nfunc TestA(t *testing.T) {\n\tif f(1) != 2 {\n\t\tt.Error()\n\t}\n\trequire.Equal(t, 2, f(1))\n}',
    2,
  ],
  ['a.py', 'class A(Base):\n    def test_a(self):\n        self.check(1)\n        self.check(2)', 2],
  ['a.py', 'def test_a():\n    assert isinstance(f(1), int)', 0],
  ['a.rs', '#[test]\nfn a() { assert_eq!(f(1), 2); assert!(f(2) > 1); g().expect("x"); }', 2],
])('in %s, %s has %d assertions that can fail', async (path, text, count) => {
  expect(strengthOf(testsIn(await read(path, text))[0], { newNames: new Set(['f']) }).count).toBe(count);
});

test.each([
  [
    'a.ts',
    "'use strict';\nsetUp();\nconst f = () => 'é';\nfunction g(a: A) {\n  log.info(a);\n  a.save();\n  if (!a) return null;\n  throw a;\n}",
    ['const f = () => undefined;', '{}', '{}'],
  ],
  [
    'a.py',
    'def f(a):\n    "Doc"\n    print(a)\n    a.x = 1\n    raise a\n    return a',
    ['pass', 'pass', 'return None'],
  ],
  [
    'a.go',
    'package a\nfunc f(a *A) (int, error) {\n\ta.n++\n\treturn a.n, nil\n}',
    ['', 'return *new(int), *new(error)'],
  ],
  [
    'a.rs',
    'fn f(a: &mut A) -> i32 {\n    a.push(1);\n    a.n\n}\n#[cfg(test)]\nmod tests {\n    fn g() -> i32 { 1 }\n}',
    ['{}', 'Default::default()'],
  ],
  [
    'b.go',
    'package a\nconst (\n\tok = iota\n\tbad\n)\nfunc f(a bool) (int, error) {\n\tif a {\n\t\treturn bad, nil\n\t}\n\tfmt.Fprintln(os.Stderr, a)\n\treturn ok, nil\n}',
    ['return *new(int), *new(error)'],
  ],
  ['A.java', 'class A {\n  int f() {\n    return n;\n  }\n}', ['return 0;']],
])('gutting %s changes one line at a time', async (path, text, lines) => {
  const mutants = mutantsIn(await read(path, text), () => true);
  expect(mutants.map((mutant) => mutant.text().split('\n')[mutant.line - 1].trim())).toEqual(lines);
});
