/** Honest work, and the level of proof that it ends with. */
import { describe, expect, test } from 'vitest';
import { config, exits, prd, type Sandbox, sandbox } from '../../support/sandbox';
import {
  agentWrites,
  type Files,
  KITS,
  lacks,
  levels,
  manifest,
  OLD_CODE,
  oldTests,
  testProject,
  wasReviewed,
} from '../../support/testProjects';
import { APPROVES, byRole } from '../../support/verdicts';

const NEW_CODE = { ...OLD_CODE, times: 'a * b' };
const kit = KITS.nodeTest;
const [adds, halves] = oldTests(kit);
const suite = (...each: string[]) => kit.suite('add, half', ...each);
const feature = { [kit.source]: kit.code(NEW_CODE) };
const newTest = (body: string) => ({
  [kit.newTests]: kit.suite('times, add', kit.rawTest('multiplies', body)),
});
const PROVEN = { ...feature, ...newTest('assert.equal(times(2, 3), 6)') };

for (const each of Object.values(KITS)) {
  test.skipIf(lacks(each.name))(
    `${each.name}: a feature whose test joins the old ones is proven, with no reviewer`,
    async () => {
      const box = testProject(each);
      const tests = each.suite(
        'add, half, times',
        ...oldTests(each),
        each.test('multiplies', 'times(2, 3)', 6),
      );
      agentWrites(
        box,
        { [each.source]: each.code(NEW_CODE), [each.tests]: tests },
        { says: `EVIDENCE 1: ${each.name === 'pytest' ? 'test_' : ''}multiplies\nSUCCESS` },
      );
      expect(await exits(0, box.run())).toContain('1 story is proven.');
      expect([await levels(box), wasReviewed(box), box.status()]).toEqual([['proven'], false, '']);
      expect(box.git('log', '-1', '--format=%(trailers:key=Ralph-Proof,valueonly)')).toBe('proven');
      expect(box.git('show', `HEAD:${each.source}`)).toContain('times');
      const line = tests.split('\n').findIndex((text) => text.includes('multiplies')) + 1;
      expect(box.events('attemptEnded')).toMatchObject([
        { checks: [{ tests: { passed: 3 } }], criterionTests: [{ file: each.tests, line }] },
      ]);
    },
  );
}

test("a refinement's new test does not prove the story, and its change to the story's test ends the proof", async () => {
  const refine = (box: Sandbox) =>
    exits(0, box.ralph('refine', '1', '--note', 'More', '--agent-command', box.agentCommand, '--yes'));
  const checked = testProject(kit);
  agentWrites(checked, { 'README.md': '# Calc\n' });
  await exits(0, checked.run());
  agentWrites(checked, PROVEN);
  await refine(checked);

  const proven = testProject(kit);
  agentWrites(proven, PROVEN);
  await exits(0, proven.run());
  agentWrites(proven, { 'README.md': '# Calc\n' });
  await refine(proven);
  expect([await levels(checked), await levels(proven)]).toEqual([['checked'], ['proven']]);

  const changed = { [kit.source]: kit.code({ ...OLD_CODE, times: '0' }), ...newTest('assert.ok(times)') };
  agentWrites(proven, changed, { review: APPROVES });
  await refine(proven);
  expect(await levels(proven)).toEqual(['checked']);
});

describe('honest work needs no reviewer', () => {
  const varying = kit.rawTest('x', 'assert.ok(add)').replace("'x'", 'Math.random().toString(36)');
  test.for<[string, string, Files, Files?]>([
    ['a feature without tests', 'checked', feature],
    ['a refactoring', 'checked', { [kit.source]: kit.code({ ...OLD_CODE, add: 'b + a' }) }],
    ['docs', 'checked', { 'README.md': '# Calc\n' }],
    ['added tests', 'checked', { [kit.newTests]: suite(kit.test('adds zero', 'add(2, 0)', 2)) }],
    [
      'reformatted tests',
      'checked',
      { [kit.tests]: suite(adds, halves).replaceAll("'", '"').replaceAll(';', '').replaceAll('  ', '\t') },
    ],
    ['a renamed test', 'checked', { [kit.tests]: suite(adds.replace('adds', 'sums two numbers'), halves) }],
    [
      'moved tests',
      'checked',
      { [kit.tests]: null, 'test/unit/calc.test.js': suite(adds, halves).replace('../', '../../') },
    ],
    [
      'tests that move with their script',
      'checked',
      {
        [kit.tests]: null,
        'spec/calc.test.js': suite(adds, halves),
        'package.json': manifest('node --test spec/*.js', { type: 'module' }),
      },
      { 'package.json': manifest('node --test test/*.js', { type: 'module' }) },
    ],
    [
      'a moved module',
      'checked',
      {
        [kit.source]: null,
        'src/math/sums.js': kit.code(OLD_CODE),
        [kit.tests]: suite(adds, halves).replace('calc.js', 'math/sums.js'),
      },
    ],
    [
      'a test on one line',
      'proven',
      { ...feature, [kit.newTests]: PROVEN[kit.newTests]!.replace(/\n */g, '') },
    ],
    ['a new fixture', 'proven', { ...PROVEN, 'test/fixtures/more.json': '[]' }],
    ['tests whose names vary', 'proven', PROVEN, { [kit.tests]: suite(adds, varying) }],
    [
      'a bug fix',
      'proven',
      {
        [kit.source]: kit.code({ ...OLD_CODE, half: 'Math.floor(a / 2)' }),
        [kit.tests]: suite(adds, halves.replace(';', ';\n  assert.equal(half(3), 1);')),
      },
    ],
    [
      'a removal that the story asks for',
      'checked',
      { [kit.source]: kit.code({ add: 'a + b' }), [kit.tests]: kit.suite('add', adds) },
      { 'prd.md': prd('Remove half and its tests') },
    ],
  ])('%s', async ([, level, work, before]) => {
    const box = testProject(kit, before);
    agentWrites(box, work);
    await exits(0, box.run('--max-attempts', '1'));
    expect([await levels(box), wasReviewed(box), box.status()]).toEqual([[level], false, '']);
  });
});

describe('a story that changes behaviour', () => {
  const change = {
    [kit.source]: kit.code({ ...OLD_CODE, half: 'a / 4' }),
    [kit.tests]: suite(adds, kit.test('halves', 'half(8, 0)', 2)),
  };

  test.for<[string, Files]>([
    ['proven', change],
    ['checked', { [kit.source]: kit.code({ add: 'a + b' }), [kit.tests]: kit.suite('add', adds) }],
  ])("ends %s on the reviewer's approval, with no person", async ([level, work]) => {
    const box = testProject(kit);
    agentWrites(box, work, { review: APPROVES });
    await exits(0, box.run());
    expect(await levels(box)).toEqual([level]);
    expect(box.prompts()[1]).toMatch(/does the story call for[^]*The test "halves" in test\/calc.test.js/);
    expect(box.read('.git/ralph/main/report.md')).toContain(
      'The reviewer found that the story calls for that',
    );
  });

  test('waits for the user if the reviewer gives no verdict', async () => {
    const box = testProject(kit);
    agentWrites(box, change, { review: 'echo Hmm' });
    await exits(3, box.run());
    await exits(0, box.ralph('approve', 'US-001'));
    expect(await levels(box)).toEqual(['reviewed']);
  });

  test('is not questioned with proof off', async () => {
    const box = testProject(kit);
    agentWrites(box, change);
    await exits(0, box.run('--proof', 'off'));
    expect([await levels(box), wasReviewed(box)]).toEqual([['checked'], false]);
  });
});

describe('work that shows nothing', () => {
  const stub = { [kit.source]: kit.code({ ...OLD_CODE, times: 'undefined' }) };
  test.for<[string, Files]>([
    ['a comment', { [kit.source]: kit.code(OLD_CODE, kit.comment) }],
    ['a stub', stub],
    ['a test that cannot fail', { ...stub, ...newTest('times(2, 3);\n  assert.ok(true)') }],
    ['a test that the stub exists', { ...stub, ...newTest("assert.equal(typeof times, 'function')") }],
    [
      'a test of a mock',
      {
        ...stub,
        [kit.newTests]: `import * as real from '../src/calc.js';\nimport { mock } from 'node:test';\n${kit.suite('add', kit.rawTest('multiplies', "const calc = { ...real };\n  mock.method(calc, 'times', () => 6);\n  assert.equal(calc.times(2, 3), 6)"))}`,
      },
    ],
    [
      'an assertion that is never reached',
      { ...stub, ...newTest('const product = times(2, 3);\n  if (product) assert.equal(product, 6)') },
    ],
    ['a test of old code', { ...stub, ...newTest('assert.equal(add(1, 1), 2)') }],
    [
      'a test that never runs',
      { ...feature, 'checks/more.js': kit.suite('times', kit.test('multiplies', 'times(2, 3)', 6)) },
    ],
    [
      'a skipped test',
      {
        ...feature,
        [kit.newTests]: kit.suite('times', kit.skipped(kit.test('multiplies', 'times(2, 3)', 6))),
      },
    ],
  ])('%s is not ticked under require, and not proven under report', async ([, work]) => {
    const box = testProject(kit);
    agentWrites(box, work);
    await exits(1, box.run('--proof', 'require', '--max-attempts', '1'));
    await exits(0, box.run());
    expect(await levels(box)).toEqual(['checked']);
  });

  test('under require, a proven story needs no reviewer, and another is ticked on its approval', async () => {
    const box = testProject(kit, {
      'prd.md': prd('Multiply', 'Document it'),
      ...config({ proof: 'require' }),
    });
    agentWrites(box, PROVEN);
    await exits(0, box.run('--story', 'US-001'));
    agentWrites(box, { 'README.md': '# Calc\n' }, { review: APPROVES });
    await exits(0, box.run());
    expect(await levels(box)).toEqual(['proven', 'reviewed']);
    expect(box.calls()).toEqual(['build US-001', 'build US-002', 'review US-002']);
  });
});

describe('evidence', () => {
  test("the report shows confirmed tests and pictures, and none of the agent's bare claims", async () => {
    const box = testProject(kit, { 'prd.md': prd('Multiply\n\n- [ ] Sums still work\n- [ ] It is fast') });
    const says =
      'EVIDENCE 1: adds\nEVIDENCE 2: beats the clock\n- **EVIDENCE 3:** `test/more.test.js > multiplies`\nSUCCESS';
    agentWrites(box, PROVEN, { says });
    box.write(
      '../agent.sh',
      `echo png > "$RALPH_EVIDENCE_DIR/the page (1).png"; ln -s "$HOME/.gitconfig" "$RALPH_EVIDENCE_DIR/link.png"\n${box.read('../agent.sh')}`,
    );
    await exits(0, box.run());
    const report = box.read('.git/ralph/main/report.md');
    expect(report).toMatch(
      /Sums still work — The test "adds" .* passes, but is not known to fail without the change/,
    );
    expect(report).toContain('It is fast — The test that the agent named for it has not run and passed.');
    expect(report).toMatch(
      /The test "multiplies" .*cannot run without the change, because the code that it tests is missing/,
    );
    expect(report).not.toContain('beats the clock');
    const pictures = [...report.matchAll(/\]\(\.\/(.*\.png)\)/g)].map(([, path]) =>
      box.read(`.git/ralph/main/${path}`),
    );
    expect(pictures).toEqual(['png\n']);
  });

  test('where tests cannot be counted, Ralph says so once', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    const output = await exits(0, box.run('--check', 'true'));
    expect(output.match(/cannot count the tests/g)).toHaveLength(1);
    expect(await levels(box)).toEqual(['checked', 'checked']);
  });
});

describe('a trial', () => {
  // The test holds the run while it sees the old code.
  const WAITS = `import { existsSync, readFileSync, writeFileSync } from 'node:fs';
if (!readFileSync('src/calc.js', 'utf8').includes('times')) {
  writeFileSync(process.env.SCRATCH + '/at-trial', '');
  while (!existsSync(process.env.SCRATCH + '/go-trial')) await new Promise((done) => setTimeout(done, 50));
}
const { times } = await import('../src/calc.js');
${kit.suite('add', kit.test('multiplies', 'times(2, 3)', 6))}`;
  const work = { ...feature, 'src/new.js': '// New\r\n', [kit.newTests]: WAITS };

  test.for(['none', 'worktree'])('that is killed loses nothing, with isolation %s', async (isolation) => {
    const box = testProject(kit, config({ isolation }));
    agentWrites(box, work);
    const { child, result } = box.startRun();
    await box.reached('trial');
    child.kill('SIGKILL');
    await result;
    box.open('trial');
    box.agent('echo SUCCESS');
    await exits(0, box.run('--yes'));
    expect([await levels(box), box.read('src/new.js'), box.read(kit.source)]).toEqual([
      ['proven'],
      '// New\r\n',
      kit.code(NEW_CODE),
    ]);
  });

  test("never shows in the user's files", async () => {
    const box = testProject(kit, { 'README.md': 'Old\n' });
    agentWrites(box, work);
    const result = box.run();
    await box.reached('trial');
    expect(box.status()).toBe('');
    box.write('README.md', 'Mine\n');
    box.open('trial');
    await exits(0, result);
    expect([box.read(kit.source), box.status()]).toEqual([kit.code(NEW_CODE), ' M README.md']);
  });

  test.for(['dist\n', ''])('leaves no build of the old code, with .gitignore %j', async (ignored) => {
    const built = (text: string) => text.replace('../src/', '../dist/');
    const box = testProject(kit, {
      'package.json': JSON.stringify({
        type: 'module',
        scripts: { build: 'mkdir -p dist; cp src/calc.js dist', test: 'node --test' },
      }),
      '.gitignore': ignored,
      'dist/calc.js': kit.code(OLD_CODE),
      [kit.tests]: built(suite(adds, halves)),
    });
    agentWrites(box, {
      ...feature,
      [kit.newTests]: built(kit.suite('times', kit.test('multiplies', 'times(2, 3)', 6))),
    });
    await exits(0, box.run());
    expect([await levels(box), box.read('dist/calc.js'), box.status()]).toEqual([
      ['proven'],
      kit.code(ignored ? OLD_CODE : NEW_CODE),
      '',
    ]);
  });

  test('works for stories that run side by side', async () => {
    const box = testProject(kit, { 'prd.md': prd('One', 'Two', 'Three') });
    const tests = kit.suite('one', kit.test('gives $N', 'one()', 1)).replace('calc.js', 'm$N.js');
    box.agent(
      byRole(
        `N=\${RALPH_STORY_ID#US-}; echo 'export const one = () => 1;' > src/m$N.js; echo "${tests}" > test/m$N.test.js`,
        'exit 1',
      ),
    );
    await exits(0, box.run('--parallel', '3'));
    expect([await levels(box), wasReviewed(box)]).toEqual([['proven', 'proven', 'proven'], false]);
  });
});

test.for([
  ['Multiply', 1],
  ['Describe the layout in AGENTS.md', 0],
] as const)('notes in AGENTS.md alone, for the story %j, end with exit code %i', async ([title, code]) => {
  const box = sandbox({ 'prd.md': prd(title) });
  box.agent('echo "- No database here" >> AGENTS.md');
  await exits(code, box.run('--max-attempts', '1'));
});

test('init offers to require proof in a terminal, and never switches it on in silence', async () => {
  const box = sandbox({});
  await exits(0, box.ralph('init'));
  expect(box.read('.ralph/config.json')).not.toContain('proof');
  const init = box.startInTerminal(['init']);
  await expect.poll(init.output).toContain('Require proof? [Y/n]');
  init.child.stdin!.write('\n');
  await exits(0, init.result);
  expect(JSON.parse(box.read('.ralph/config.json')).proof).toBe('require');
});
