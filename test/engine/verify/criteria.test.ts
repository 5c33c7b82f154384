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
  });
});

test.for<[string, Files]>([
  ['Document the sums', { 'README.md': '# Calc\n' }],
  ['Refactor the sums', { [kit.source]: kit.code({ add: 'b + a', half: 'a / 2' }) }],
])('the story "%s" is neither sent back nor listed under Needs you', async ([title, files]) => {
  const box = testProject(kit, story(title, 'It is clearer'));
  agentWrites(box, files);
  await exits(0, box.run());
  expect([box.calls().length, (await exits(0, box.ralph('report'))).includes('Needs you')]).toEqual([
    1,
    false,
  ]);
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
