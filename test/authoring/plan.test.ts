import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { answers, DIALECTS, planned } from '../support/plans';
import { exits, jsonPrd, prd, type Sandbox, sandbox, WRITES_FILE } from '../support/sandbox';
import { useRealAgent } from '../support/useRealAgent';
import { verdict } from '../support/verdicts';

const PROSE = '# Shop\r\n\r\nPeople want a cart.';
const GOOD = planned('US-001: Cart', 'US-002: Tax\n**Depends on:** US-001');

const ask = (box: Sandbox, ...args: string[]) =>
  box.ralph(...args, '--agent-command', box.agentCommand, '--yes');
const stories = async (box: Sandbox, path: string) =>
  JSON.parse((await box.ralph('status', '--json', path)).stdout).stories as {
    id: string;
    title: string;
    state: string;
    detail?: string;
  }[];

test('from an empty repository and one sentence to verified commits, with a real CLI', async () => {
  const box = sandbox();
  box.git('init', '-q');
  const { args } = await useRealAgent(box, 'claude', (prompt) => {
    if (prompt.includes('You are planning')) return [{ text: `Here is my plan.\n\n${GOOD}\nShall I go on?` }];
    if (prompt.includes('You are the architect')) return [{ text: verdict(true) }];
    return [
      { shell: `echo '{"scripts":{"test":"test -e US-001.txt"}}' > package.json; ${WRITES_FILE}` },
      { text: 'SUCCESS' },
    ];
  });
  expect(await exits(0, box.ralph('run', '--task', 'a cart with tax', '--yes', ...args))).toMatch(
    /npm test passed[^]*final review approves[^]*COMPLETE/,
  );
  expect([box.subjects(), box.status()]).toEqual([['feat(US-001): Cart', 'feat(US-002): Tax'], '']);
  expect(box.read('.ralph/prd.md')).not.toContain('Shall I');
});

test('a plan keeps the heading just above its stories, and a description that starts like its title', async () => {
  const box = sandbox({});
  box.agent(
    answers(`# Shop\n\n## Non-goals\n\nNo coupons.\n\n${planned('US-001: Cart\nCart totals are in cents.')}`),
  );
  await exits(0, ask(box, 'plan', 'a cart'));
  expect(box.read('.ralph/prd.md')).toMatch(/## Non-goals\n\nNo coupons\.[^]*Cart totals are in cents\./);
});

test('a task may start from checks that fail', async () => {
  const box = sandbox({});
  box.agent(
    `case $RALPH_ROLE in plan) ${answers(planned('US-001: Mend it'))} ;; review) echo '${verdict(true)}' ;; *) touch mended ;; esac`,
  );
  await exits(0, box.run('--task', 'mend it', '--check', 'test -e mended'));
  expect(box.calls()).toEqual(['plan', 'build US-001', 'review']);
});

describe('a planner that answers with', () => {
  test.each([
    ['duplicate IDs', planned('US-001: Cart', 'US-001: Tax'), 'duplicate-id'],
    [
      'a cycle',
      planned('US-001: Cart\n**Depends on:** US-002', 'US-002: Tax\n**Depends on:** US-001'),
      'dependency-cycle',
    ],
    ['nothing at all', '', 'holds no story'],
  ])('%s is corrected, or else refused', async (_, bad, problem) => {
    const box = sandbox({ 'prd.md': PROSE });
    box.agent(answers(bad));
    expect(await exits(2, ask(box, 'plan'))).toContain(problem);
    expect([box.calls().length, box.status()]).toEqual([3, '']);

    box.agent(`if once bad; then ${answers(bad)}else ${answers(GOOD)}fi`);
    await exits(0, ask(box, 'plan'));
    expect(box.prompts().at(-1)).toContain(problem);
    expect(box.read('prd.md').startsWith(PROSE)).toBe(true);
    await exits(0, box.ralph('check'));
  });

  test('chatter, a fence, old stories and commands of its own gives only the new stories', async () => {
    const before = jsonPrd([{ title: 'Cart', passes: true, priority: 1 }]);
    const box = sandbox({ 'prd.json': before });
    box.agent(
      answers(
        `Sure!\n\n\`\`\`markdown\n${planned('US-001: Cart', 'US-003: Receipt\n**Depends on:** US-002', 'US-002: Tax\n**Checks:** `rm -r .`')}\`\`\`\n\n- Let me know\nSUCCESS`,
      ),
    );
    await exits(0, ask(box, 'plan', 'prd.json', 'add', 'tax'));
    expect(JSON.parse(box.read('prd.json')).userStories.slice(1)).toEqual([
      {
        id: 'US-002',
        title: 'Tax',
        acceptanceCriteria: ['It writes its own file'],
        priority: 2,
        passes: false,
      },
      {
        id: 'US-003',
        title: 'Receipt',
        acceptanceCriteria: ['It writes its own file'],
        priority: 3,
        dependsOn: ['US-002'],
        passes: false,
      },
    ]);
  });

  test('stray edits and commits changes nothing, though it sees uncommitted files', async () => {
    const box = sandbox({ 'prd.md': PROSE, 'app.txt': 'Old' });
    box.write('app.txt', 'Uncommitted');
    box.agent(
      `set -e; grep -q Uncommitted app.txt; echo x > "$RALPH_PRD_PATH"; rm app.txt; touch stray; git add -A; git commit -qm Stray; ${answers(GOOD)}`,
    );
    await exits(0, ask(box, 'plan'));
    expect([box.status(), box.read('app.txt'), box.subjects()]).toEqual([
      ' M app.txt\n M prd.md',
      'Uncommitted',
      [],
    ]);
  });
});

describe.each(Object.entries(DIALECTS))('in %s', (path, text) => {
  test('Add Story only inserts', async () => {
    const box = sandbox({ [path]: text });
    await exits(0, box.ralph('add', 'Coupons', '--criterion', 'Ten percent off'));
    const after = box.read(path);
    const start = [...text].findIndex((_, index) => text[index] !== after[index]);
    expect(start < 0 || after.endsWith(text.slice(start))).toBe(true);
    expect((await stories(box, path)).map(({ title }) => title)).toEqual([
      'Cart',
      'Tax',
      'Receipt',
      'Coupons',
    ]);
  });

  test('Split keeps every other byte, and dependencies follow', async () => {
    const box = sandbox({ [path]: text });
    box.agent(answers(planned('US-004: Rates\n- [ ] Adds', 'US-005: Rounding')));
    await exits(0, ask(box, 'split', 'Tax'));
    const after = box.read(path);
    const [head = '', tail = ''] = text.split(
      /(?:#+ (?:\[ \] )?US-002: |\* \[ \] |"id": "US-002",\s+"title": ")Tax[^]*?(?:Adds|false)/,
    );
    const redirected = tail.replace('"US-002"', '"US-004", "US-005"').replace('US-002', 'US-004, US-005');
    expect([after.slice(0, head.length), after.slice(-redirected.length)]).toEqual([head, redirected]);
    const all = await stories(box, path);
    expect(all.map(({ title }) => title)).toEqual(['Cart', 'Rates', 'Rounding', 'Receipt']);
    expect(all[3]?.detail).toBe(path.startsWith('checklist') ? undefined : 'waits for US-004, US-005');
    if (path.endsWith('.json')) expect(after.match(/"epic": "Money"/g)).toHaveLength(2);
  });
});

test('a split that drops a criterion is sent back; comments, own labels and mentions carry over', async () => {
  const box = sandbox({
    'prd.md': prd(
      'Cart\n\n<!-- ask Ops -->\n**Owner:** Sales\n- [ ] It sums',
      'Tax\n\nLike US-001, see specs/US-001.md.',
    ),
  });
  const parts = planned('US-003: Lines', 'US-004: Total');
  box.agent(`if once first; then ${answers(parts)}else ${answers(`${parts}- [ ] It sums`)}fi`);
  await exits(0, ask(box, 'split', 'US-001'));
  expect(box.prompts()[1]).toContain('No part has the criterion "It sums"');
  expect(box.read('prd.md')).toMatch(
    /Lines\n\nSplit from: Cart\n+<!-- ask Ops -->\n+\*\*Owner:\*\* Sales[^]*Like US-003, US-004, see specs\/US-001\.md/,
  );
});

const SPEC_WRITER = `if once asked; then ${answers('1. Who is it for?\n   - Cooks\n   - Shops\n2. Offline?\n   a) No\n   b) Yes (default)')}else ${answers('Here it is.\n\n# Search\n\nIt finds.')}fi`;

describe('spec', () => {
  test('--yes takes the defaults, and --story links it', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent(SPEC_WRITER);
    await exits(0, ask(box, 'spec', '../Recipe search', '--story', 'US-001'));
    expect(box.prompts()[1]).toContain('- Who is it for? Cooks\n- Offline? Yes');
    expect(box.read('specs/recipe-search.md')).toBe('# Search\n\nIt finds.\n');
    expect(await exits(0, box.ralph('prompt', 'US-001'))).toContain('It finds.');
  });

  test('a terminal asks each question', async () => {
    const box = sandbox({});
    box.agent(SPEC_WRITER);
    const run = box.startInTerminal(['spec', 'Search', '--agent-command', box.agentCommand]);
    for (const [seen, typed] of [
      ['2. Shops\r\n', '2'],
      ['2. No\r\n', 'Only on trains'],
      ['[y/N]', 'y'],
    ]) {
      await expect.poll(run.output).toContain(seen);
      run.child.stdin!.write(`${typed}\n`);
    }
    await exits(0, run.result);
    expect(box.prompts()[1]).toContain('for? Shops\n- Offline? Only on trains');
  });
});

test('reconcile updates the design document of a finished PRD, which can then be archived', async () => {
  const box = sandbox({
    'prd.json': jsonPrd(['Cart'], { sourceDesignDoc: 'design.md', branchName: 'ralph/cart' }),
    'design.md': '# Design\r\n\r\nIn dollars.\r\n',
  });
  expect(await exits(2, ask(box, 'reconcile'))).toContain('stories left');
  expect(await exits(0, box.run())).toMatch(/ralph reconcile prd\.json.*\n<promise>/);
  box.agent(answers('Done.\n---DOCUMENT---\n# Design\n\nIn cents.\n---END-DOCUMENT---'));
  expect(await exits(0, ask(box, 'reconcile'))).toMatch(/-In dollars\.\n\+In cents\./);
  expect(box.read('design.md')).toBe('# Design\r\n\r\nIn cents.\r\n');

  box.commit({});
  await exits(0, box.ralph('archive'));
  const [folder] = readdirSync(`${box.root}/.ralph/archive`);
  expect(readdirSync(`${box.root}/.ralph/archive/${folder}`)).toEqual(['prd.json', 'progress.txt']);
  box.write('next.prd.md', prd('Tax'));
  box.agent(WRITES_FILE);
  await exits(0, box.run());
});

test('a split that would shift dependencies by position is refused before an agent starts', async () => {
  const box = sandbox({ 'prd.md': '- [ ] Cart\n- [ ] Tax (depends on 1)\n' });
  const { code, output } = await ask(box, 'split', '1');
  expect([code, box.calls()]).toEqual([2, []]);
  expect(output).toContain('Give them IDs first.');
});

describe('cancelling leaves no file and no process', () => {
  const COMMANDS = [
    ['plan', 'a cart'],
    ['run', '--task', 'a cart'],
    ['spec', 'a cart'],
    ['split', 'US-001'],
    ['reconcile', 'done.prd.json'],
  ];

  async function cancel(
    args: string[],
    script: string,
    when: (box: Sandbox, output: () => string) => Promise<unknown>,
    keys: string,
    code: number,
  ) {
    const box = sandbox({
      'prd.md': prd('Shop'),
      'done.prd.json': jsonPrd([{ passes: true }], { sourceDesignDoc: 'a.md' }),
      'a.md': '# A',
    });
    box.write('../tmp/.keep', '');
    box.env.TMPDIR = `${box.scratch}/tmp`;
    box.agent(script);
    const run = box.startInTerminal([...args, '--agent-command', box.agentCommand]);
    await when(box, run.output);
    run.child.stdin!.write(keys);
    await exits(code, run.result);
    await expect.poll(box.processes).toEqual([]);
    expect([
      box.git('status', '--porcelain', '--ignored'),
      box.exists('.ralph'),
      readdirSync(box.env.TMPDIR),
    ]).toEqual(['', false, ['.keep']]);
  }

  test.each(COMMANDS)('%s, while the agent works', (...args) =>
    cancel(args, 'setsid sleep 300 & gate never', (box) => box.reached('never'), '\x03', 130),
  );

  test.each(COMMANDS.filter(([name]) => name !== 'spec'))('%s, at the diff', (...args) =>
    cancel(
      args,
      answers(planned('US-002: Cart', 'US-003: Tax')),
      (_, output) => expect.poll(output).toContain('[y/N]'),
      'n\n',
      3,
    ),
  );

  test('spec, at a question', () =>
    cancel(
      ['spec', 'x'],
      SPEC_WRITER,
      (_, output) => expect.poll(output).toContain('Enter takes'),
      '\x03',
      130,
    ));
});
