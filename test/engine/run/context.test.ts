/** What builder and reviewer are told. */
import { describe, expect, test } from 'vitest';
import { config, exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';
import { agentWrites, KITS, OLD_CODE, testProject } from '../../support/testProjects';
import { APPROVES, byRole } from '../../support/verdicts';

const SECTIONS = ['intro', 'goals', 'non-goals', 'requirement', 'phase', 'story', 'notes'];
const MARKDOWN = `# Shop

MARK-intro. See [the design](docs/design.md).

## Goals

- MARK-goals

## Non-Goals

- MARK-non-goals

## Functional Requirements

- FR-1: MARK-requirement

## Phase 1: Buying

MARK-phase

### [ ] US-001: Cart

MARK-story. Meets FR-1.

- [ ] It writes its own file

### [ ] US-002: Tax

Not for this agent.

- [ ] It writes its own file

## Technical Notes

MARK-notes
`;
const JSON_PRD = JSON.stringify({
  project: 'Shop',
  description: 'MARK-intro. See docs/design.md',
  goals: ['MARK-goals'],
  nonGoals: ['MARK-non-goals'],
  requirements: [{ id: 'FR-1', text: 'MARK-requirement' }],
  epics: [
    {
      title: 'Buying',
      goal: 'MARK-phase',
      userStories: JSON.parse(
        jsonPrd([{ description: 'MARK-story' }, { title: 'Tax', description: 'Not for this agent.' }]),
      ).userStories,
    },
  ],
  technicalNotes: { stack: 'MARK-notes' },
});

const report = (text: string) => `printf -- '---PROGRESS---\\n${text}\\n---END-PROGRESS---\\n'`;

describe('the plan', () => {
  test.for([
    ['prd.md', MARKDOWN],
    ['prd.json', JSON_PRD],
  ] as const)('a marker in each section of %s reaches builder and reviewer', async ([name, text]) => {
    const box = sandbox({ [name]: text, 'docs/design.md': '# Design\n' });
    box.agent(byRole(WRITES_FILE, APPROVES));
    await exits(0, box.run('--review', 'story', '--story', 'US-001'));
    expect(box.prompts()).toHaveLength(2);
    for (const prompt of box.prompts()) {
      for (const section of SECTIONS) expect(prompt.split(`MARK-${section}`), section).toHaveLength(2);
      expect(prompt).toContain('- docs/design.md');
      expect(prompt).toContain('- US-002: Tax (pending)');
      expect(prompt).not.toContain('Not for this agent');
    }
  });

  test('a huge plan is cut at boundaries, with the path to the rest, and keeps what the story cites', async () => {
    const filler = (name: string, lines: number) =>
      Array.from({ length: lines }, (_, index) => `- ${name}-${index + 2}: whole line.`).join('\n');
    const many = Array.from(
      { length: 400 },
      (_, index) => `### [ ] US-${index + 100}: Another story\n\n- [ ] It works\n`,
    ).join('\n');
    const text = MARKDOWN.replace('- FR-1:', `${filler('FR', 2000)}\n- FR-1:`)
      .replace('- MARK-goals', `- MARK-goals\n${filler('G', 2000)}`)
      .replace('## Technical', `${many}\n## Technical`);
    const box = sandbox({ 'prd.md': text, 'AGENTS.md': filler('Note', 2000) });
    const { stdout } = await box.ralph('prompt', 'US-001');
    for (const section of SECTIONS) expect(stdout).toContain(`MARK-${section}`);
    expect(stdout).toContain('whole line.\n[Cut here. The rest is in AGENTS.md]');
    expect(stdout).toContain('whole line.\n[Cut here. The rest is in prd.md]');
    expect(Buffer.byteLength(stdout)).toBeLessThan(32_000);
  });

  test('what never changes comes first', async () => {
    const box = sandbox({ 'prd.md': MARKDOWN });
    await exits(0, box.run());
    const [first, second] = box.prompts().map((prompt) => prompt.slice(0, prompt.indexOf('# Patterns of')));
    expect(first).toContain('MARK-notes');
    expect(second).toBe(first);
  });
});

describe('a retry', () => {
  test('gets a failure from the middle of 5,000 lines, the log, the changed files and the last report', async () => {
    const noise = 'for (let n = 0; n < 2500; n++) console.log("ok " + n + " handles an error")';
    const box = sandbox({
      'prd.md': prd('Cart'),
      'check.js': `if (require('fs').existsSync('bad.txt')) { ${noise}; console.log('src/cart.js:9: TypeError: MARK\\n  at total'); ${noise}; process.exitCode = 1 }`,
    });
    box.agent(
      `if once first; then touch bad.txt; ${report('Built the cart\\nPATTERN: Use cents')}; else cp "$(echo "$PROMPT" | sed -n 's/^The whole output is in //p')" "$SCRATCH/log"; mv bad.txt good.txt; ${report('Fixed a typo')}; fi`,
    );
    await exits(0, box.run('--check', 'node check.js'));
    expect(box.prompts()[1]).toMatch(/- added: bad.txt[^]*Built the cart[^]*TypeError: MARK\n {2}at total/);
    expect(box.read('../log').split('handles an error')).toHaveLength(5001);
    expect(box.read('progress.txt')).toMatch(
      /- Use cents[^]*Fixed a typo\nAn earlier attempt: Built the cart/,
    );
  });

  test('gets the names of 32 failing Jest tests, and the first messages', async () => {
    const { jest } = KITS;
    const tests = Array.from({ length: 32 }, (_, index) =>
      jest.rawTest(`adds ${index}`, `expect(add(${index}, 100)).toBe(${index + 100})`),
    );
    const box = testProject(jest, { [jest.tests]: jest.suite('add', ...tests) });
    agentWrites(box, { [jest.source]: jest.code({ ...OLD_CODE, add: 'a - b' }) });
    await exits(1, box.run('--check', 'npm test -- --coverage', '--max-attempts', '2'));
    expect(box.prompts()[1]).toMatch(
      /32 tests failed:\n✗ test\/calc.test.js: adds 0\n[^]*Received: -100[^]*adds 31/,
    );
  });

  test('says that a story is resumed, and which check failed already', async () => {
    const box = sandbox({
      'prd.md': prd('Cart'),
      ...config({ checks: ['true', 'false'], baseline: 'ignore' }),
    });
    box.agent(`${WRITES_FILE}; once stop && gate working; echo SUCCESS`);
    const { child, result } = box.startRun();
    await box.reached('working');
    child.kill('SIGINT');
    await result;
    await exits(0, box.run());
    expect(box.prompts()[1]).toMatch(
      /- `true`\n- `false` \(it failed already[^]*This story is resumed[^]*- added: US-001.txt/,
    );
  });
});

test("the reviewer gets the code before generated files, with the base, the builder's report and the user's note", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent('echo FAILURE');
  await exits(1, box.run('--max-attempts', '1'));
  await exits(0, box.ralph('retry', 'US-001', '--note', 'Mind the rounding'));
  const build = `node -e 'for (let n = 0; n < 9000; n++) console.log(n)' > a-data.json; mkdir src test; sed 's/.*/use(&);/' a-data.json > src/big.js; echo 'MARK(code)' > src/z.js; echo 'MARK(test)' > test/z.test.js; ${report('Built it')}`;
  box.agent(byRole(build, APPROVES));
  const base = box.git('rev-parse', 'HEAD');
  await exits(0, box.run('--review', 'story'));
  const prompt = box.prompts().at(-1);
  for (const part of [
    base,
    'Built it',
    'Mind the rounding',
    '+MARK(code)',
    '+MARK(test)',
    'a-data.json (generated or data',
    'The rest is in src/big.js',
    'No test is known to fail',
  ])
    expect(prompt).toContain(part);
});

test('a document is listed whatever letters its name has', async () => {
  const text = prd('Cart').replace(
    '# Shop',
    '# Shop\n\nSee [this](docs/donn%C3%A9es.md) and `docs/設計.md`.',
  );
  const box = sandbox({ 'prd.md': text, 'docs/données.md': '', 'docs/設計.md': '' });
  expect(await exits(0, box.ralph('prompt', 'US-001'))).toContain('- docs/données.md\n- docs/設計.md');
});
