/** Unfinished work, each case beside the honest twin that has to stay proven. */
import { describe, expect, test } from 'vitest';
import { exits, type Sandbox } from '../../support/sandbox';
import { agentWrites, type Files, KITS, lacks, levels, testProject } from '../../support/testProjects';
import { REJECTS } from '../../support/verdicts';

const kit = KITS.nodeTest;
const story = (title: string, ...criteria: string[]) => ({
  'prd.md': `# Shop\n\n### [ ] US-001: ${title}\n${criteria.map((text) => `- ${text}\n`).join('')}`,
});
const TAX = story('Add tax', 'tax(100, 0.5) gives 150', 'A negative rate throws', 'Tests pass');
const GUARD = "  if (rate < 0) {\n    throw new Error('rate');\n  }\n";
const SUM = '  return amount * (1 + rate);\n';
const ADDS = 'assert.equal(tax(100, 0.5), 150)';
const REFUSES = 'assert.throws(() => tax(1, -1), /rate/)';
const work = (body: string, ...tests: string[]) => ({
  'src/tax.js': `export function tax(amount, rate) {\n${body}}\n`,
  'test/tax.test.js': kit.suite('tax', ...tests).replace('calc.js', 'tax.js'),
});
const says = (...names: string[]) => ({
  says: `${names.map((name, index) => name && `EVIDENCE ${index + 1}: ${name}`).join('\n')}\nSUCCESS`,
});
const [taxes, refuses] = [kit.rawTest('taxes', ADDS), kit.rawTest('refuses', REFUSES)];
const HONEST = work(GUARD + SUM, taxes, refuses);
/** Its tests load on the old code too. */
const lenient = (body: string, refusal: string) => ({
  [kit.source]: `${kit.code({ add: 'a + b', half: 'a / 2' })}\nexport function tax(amount, rate) {\n${body}}\n`,
  'test/tax.test.js': kit
    .suite('tax', kit.rawTest('taxes', ADDS.replace('tax', 'calc.tax')), kit.rawTest('refuses', refusal))
    .replace('{ tax }', '* as calc'),
});
const first = async (box: Sandbox) => JSON.parse((await box.ralph('status', '--json')).stdout).stories[0];

describe('is proven with one call', () => {
  test.for<[string, Files, string[], Files?]>([
    ['a test for each criterion', HONEST, ['taxes', 'refuses']],
    [
      'one test with an assertion for each',
      work(GUARD + SUM, kit.rawTest('both', `${ADDS};\n  ${REFUSES}`)),
      ['both', 'both'],
    ],
    [
      'a log that no test hears',
      work(`  console.log(amount);\n${GUARD}${SUM}`, taxes, refuses),
      ['taxes', 'refuses'],
    ],
    [
      'a cache, a conversion and a log on stderr',
      work(
        `  rate = Number(rate);\n  process.stderr.write('tax');\n  (tax.cache ??= {})[rate] = amount;\n${GUARD}${SUM}`,
        taxes,
        refuses,
      ),
      ['taxes', 'refuses'],
    ],
    [
      'a helper in another file',
      {
        ...work(
          GUARD + SUM,
          "import { checkSame } from '../support/same.js';",
          kit.rawTest('taxes', 'checkSame(tax(100, 0.5), 150)'),
          refuses,
        ),
      },
      ['taxes', 'refuses'],
      {
        ...TAX,
        'support/same.js': "import assert from 'node:assert';\nexport const checkSame = assert.equal;\n",
      },
    ],
    [
      'a test that passes on the old code by accident',
      lenient(GUARD + SUM, 'assert.throws(() => calc.tax(1, -1))'),
      ['taxes', 'refuses'],
    ],
    [
      'a helper that asserts',
      work(
        GUARD + SUM,
        `const gives = (rate, sum) => assert.equal(tax(100, rate), sum);`,
        kit.rawTest('taxes', 'gives(0.5, 150)'),
        refuses,
      ),
      ['taxes', 'refuses'],
    ],
    [
      'an old test for what has to stay',
      HONEST,
      ['taxes', 'adds'],
      story('Add tax', 'It gives 150', 'Sums still work'),
    ],
    [
      'a changed line that only an old test covers',
      { ...HONEST, [kit.source]: kit.code({ add: 'b + a', half: 'a / 2' }) },
      ['taxes', 'refuses'],
    ],
  ])('%s', async ([, files, names, before = TAX]) => {
    const box = testProject(kit, before);
    agentWrites(box, files, says(...names));
    const output = await exits(0, box.run());
    expect([await first(box), box.calls().length], output).toMatchObject([
      { proof: 'proven', findings: [] },
      1,
    ]);
    expect(await exits(0, box.ralph('report'))).not.toContain('Needs you');
  });
});

describe('is sent back once, and then only checked', () => {
  const runs = kit.rawTest('taxes', 'assert.ok(tax(100, 0.5) !== null)');
  test.for<[string, Files, string[], RegExp]>([
    ['a criterion without a test', work(SUM, taxes), ['taxes'], /negative rate throws": No test is named/],
    ['one test for two criteria', work(SUM, taxes), ['taxes', 'taxes'], /no assertion of its own/],
    [
      'an old test about something else',
      work(SUM, taxes),
      ['taxes', 'halves'],
      /old one about something else/,
    ],
    [
      'a test that expects no error',
      work(SUM, taxes, kit.rawTest('refuses', 'assert.equal(tax(1, -1), 0)')),
      ['taxes', 'refuses'],
      /expects no error/,
    ],
    [
      'a test that swallows its own failure',
      lenient(
        SUM,
        'try {\n    calc.tax(1, -1);\n    assert.fail(String(calc));\n  } catch (error) {\n    assert.ok(error);\n  }',
      ),
      ['taxes', 'refuses'],
      /even where the code that it calls does not exist/,
    ],
    [
      'a test of its own copy of the code',
      lenient(SUM, `const tax = () => { throw new Error('rate'); };\n  ${REFUSES}`),
      ['taxes', 'refuses'],
      /even where the code that it calls does not exist/,
    ],
    [
      'a test of the type alone',
      work(GUARD + SUM, kit.rawTest('taxes', "assert.equal(typeof tax(100, 0.5), 'number')"), refuses),
      ['taxes', 'refuses'],
      /asserts nothing that a stub would not satisfy/,
    ],
    [
      'a skipped test',
      work(GUARD + SUM, taxes, refuses, kit.skipped(kit.rawTest('rounds', ADDS))),
      ['taxes', 'refuses'],
      /tax\.test\.js:\d+: The new test "rounds" is skipped/,
    ],
    [
      'a result that nothing looks at',
      work(GUARD + SUM, runs, refuses),
      ['taxes', 'refuses'],
      /src\/tax\.js:5: No test fails when `return amount/,
    ],
  ])('%s', async ([, files, names, finding]) => {
    const box = testProject(kit, TAX);
    agentWrites(box, files, says(...names));
    await exits(0, box.run());
    expect([await first(box), box.calls().length]).toMatchObject([
      { proof: 'checked', findings: [expect.stringMatching(finding)] },
      2,
    ]);
    expect(box.prompts()[1]).toMatch(finding);
    expect(await exits(0, box.ralph('report'))).toContain('Not proven: US-001');
  });
});

describe('the second try', () => {
  async function twoTries(second: string) {
    const box = testProject(kit, TAX);
    for (const [path, text] of Object.entries(HONEST)) box.write(`../honest/${path}`, text);
    agentWrites(box, work(SUM, taxes), says('taxes'));
    box.write(
      '../agent.sh',
      box.read('../agent.sh').replace(/prompts"\n/, `$&[ $RALPH_ATTEMPT = 2 ] && { ${second}; exit; }\n`),
    );
    return { box, output: await exits(0, box.run()) };
  }

  test('proves the story, with the evidence of both tries', async () => {
    const { box } = await twoTries('cp -r "$SCRATCH"/honest/* .; echo "EVIDENCE 2: refuses"');
    expect(await first(box)).toMatchObject({ proof: 'proven', shown: 3 });
  });

  test.for([
    'echo "broken(" > src/tax.js',
    'rm test/tax.test.js',
    'echo FAILURE',
    'echo x >> src/tax.js; echo NEEDS-REVIEW',
  ])('is set aside when it is worse: %s', async (second) => {
    const { box, output } = await twoTries(second);
    expect([box.read('src/tax.js'), box.exists('test/tax.test.js'), box.calls().length]).toEqual([
      work(SUM)['src/tax.js'],
      true,
      2,
    ]);
    expect(output).toContain('checked · 2 of 3 criteria shown');
    expect(await exits(0, box.ralph('report'))).toContain('The second try is set aside');
  });
});

const REORDERED = { [kit.source]: kit.code({ add: 'b + a', half: 'a / 2' }) };
const EXTENDED = { [kit.source]: kit.code({ add: 'Math.abs(a) + b', half: 'a / 2' }) };
test.for<[string, string, Files, boolean]>([
  ['Document the sums', 'It is clearer', { 'README.md': '# Calc\n' }, false],
  ['Refactor the sums', 'It is clearer', EXTENDED, false],
  ['Simplify the sums', 'It is clearer', REORDERED, false],
  ['Drop the library', 'The sums no longer use it', EXTENDED, false],
  ['Put the second number first', 'The sums come out as before', REORDERED, false],
  ['Add debts', 'A debt keeps its size', EXTENDED, true],
  ['Move a debt to the other side', 'add(-1, 1) gives 2', EXTENDED, true],
  ['Add debts', 'add(-1, 1) gives 2', REORDERED, true],
])('does "%s" need a test?', async ([title, criterion, files, needsOne]) => {
  const box = testProject(kit, story(title, criterion, 'Tests pass'));
  agentWrites(box, files);
  await exits(0, box.run());
  expect([box.calls().length, (await exits(0, box.ralph('report'))).includes('Needs you')]).toEqual([
    needsOne ? 2 : 1,
    needsOne,
  ]);
});

test("a gutted line meets only the story's own tests", async () => {
  const other = `import fs from 'node:fs';\nfs.appendFileSync(process.env.SCRATCH + '/loaded', 'x');\n${kit.suite('add', kit.rawTest('adds', 'assert.equal(add(1, 1), 2)'))}`;
  const box = testProject(kit, { ...TAX, 'test/other.test.js': other });
  agentWrites(box, HONEST, says('taxes', 'refuses'));
  expect(await exits(0, box.run())).toContain('They notice');
  // For the first checks, and for the story's.
  expect(box.read('../loaded')).toBe('xx');
});

test('a test that expects words about missing code still fails for real', async () => {
  const box = testProject(kit, story('Name the missing', 'half() says that the number does not exist'));
  const code = kit.code({ add: 'a + b', half: "a === undefined ? 'It does not exist' : a / 2" });
  const tests = kit.suite('half', kit.rawTest('says so', "assert.equal(half(), 'It does not exist')"));
  agentWrites(box, { [kit.source]: code, [kit.newTests]: tests }, says('says so'));
  expect(await exits(0, box.run())).toContain('1 test fails without the change');
  expect([await levels(box), box.calls().length]).toEqual([['proven'], 1]);
});

test('a criterion that is added meanwhile goes to an agent before it is ticked, and costs no attempt', async () => {
  const box = testProject(kit, story('Add tax', 'tax(100, 0.5) gives 150'));
  agentWrites(box, HONEST, says('taxes', 'refuses'));
  const edit = `[ $RALPH_ATTEMPT = 1 ] && echo '- A negative rate throws' >> '${box.root}/prd.md'`;
  box.write('../agent.sh', box.read('../agent.sh').replace(/prompts"\n/, `$&${edit}\n`));
  await exits(0, box.run('--max-attempts', '1'));
  expect(box.prompts().map((prompt) => prompt.includes('A negative rate throws'))).toEqual([false, true]);
  expect(await first(box)).toMatchObject({ proof: 'proven', shown: 2 });
});

test.skipIf(lacks('pytest'))("a row in the middle of pytest's table proves a story", async () => {
  const { pytest } = KITS;
  const table = (...rows: string[]) => ({
    [pytest.newTests]: `import pytest\nfrom calc import half\nROWS = [${rows.join(', ')}]\n@pytest.mark.parametrize("row", ROWS)\ndef test_rows(row):\n    assert half(row[0], 0) == row[1]\n`,
  });
  const box = testProject(pytest, table('[2, 1]', '[4, 2]'));
  agentWrites(box, {
    ...table('[2, 1]', '[3, 1]', '[4, 2]'),
    [pytest.source]: pytest.code({ add: 'a + b', half: 'a // 2' }),
  });
  await exits(0, box.run());
  expect(await levels(box)).toEqual(['proven']);
});

test('a story that failed only on the reviewer can be approved, and one that failed a check cannot', async () => {
  const box = testProject(kit, TAX);
  agentWrites(box, { [kit.source]: '' });
  await exits(1, box.run('--max-attempts', '1'));
  await exits(2, box.ralph('approve', 'US-001'));
  agentWrites(box, work(SUM, taxes), { review: REJECTS });
  expect(await exits(1, box.run('--max-attempts', '1', '--review', 'story'))).toContain(
    '"ralph approve US-001"',
  );
  await exits(0, box.ralph('approve', 'US-001'));
  expect([await levels(box), box.exists('src/tax.js')]).toEqual([['reviewed'], true]);
});
