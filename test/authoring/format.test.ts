/** What Ralph writes into a project passes Prettier and markdownlint with their defaults. */
import { lint } from 'markdownlint/sync';
import { format } from 'prettier';
import { expect, test } from 'vitest';
import { answers } from '../support/plans';
import { exits, jsonPrd, prd, type Sandbox, sandbox, WRITES_FILE } from '../support/sandbox';

const LONG =
  'A person who has put things in the cart sees their sum, with tax, at the top of every page of the shop';
const ANSWER = `Here is my plan.

# Cart totals

**Branch:** ralph/cart-totals

## Design:
* Money is held in *cents*; see https://example.com/money.
* ${LONG}

\`\`\`
total = sum(lines)
\`\`\`

## Quality Gates
- \`touch pwned\`

### [ ] US-001: Cart
${LONG}.
**Acceptance Criteria:**
- [ ] ${LONG}

### [ ] US-002: Tax
**Depends on:** US-001
**Type:** chore
**Acceptance Criteria:**
- [ ] It adds 20%

## Non-goals
No coupons.
`;

async function expectTidy(box: Sandbox, ...paths: string[]) {
  for (const filepath of paths) {
    const text = box.read(filepath);
    expect(text).toBe(await format(text, { filepath }));
    if (filepath.endsWith('.md')) expect(lint({ strings: { text } }).text, text).toEqual([]);
  }
}

const ask = (box: Sandbox, ...args: string[]) =>
  box.ralph(...args, '--agent-command', box.agentCommand, '--yes');

test("a planned PRD keeps the planner's title, branch and design, but no command", async () => {
  const box = sandbox({});
  await exits(0, box.ralph('init'));
  await exits(0, box.ralph('add', 'Another story'));
  await expectTidy(box, '.ralph/prd.md', '.ralph/config.json');
  box.remove('.ralph/prd.md');

  box.agent(answers(ANSWER));
  await exits(0, ask(box, 'plan', 'show the total of the cart'));
  await expectTidy(box, '.ralph/prd.md');
  expect(box.read('.ralph/prd.md')).toMatch(
    /^# Cart totals\n[^]*ralph\/cart-totals[^]*## Design\n[^]*_cents_[^]*No coupons/,
  );
  expect(box.read('.ralph/prd.md')).not.toMatch(/pwned|Here is/);
  const { stories } = JSON.parse((await box.ralph('status', '--json')).stdout);
  expect(stories).toMatchObject([{ criteria: [LONG] }, { state: 'blocked' }]);

  await exits(0, box.ralph('convert', '--yes'));
  await expectTidy(box, 'prd.json');
});

test('stories that are planned into a PRD leave the rest of it as it is', async () => {
  const text = prd('Login').replace('###', '##');
  const box = sandbox({ 'prd.md': text });
  box.agent(answers(ANSWER.replaceAll('US-00', 'US-01')));
  await exits(0, ask(box, 'plan', 'show the total', '--prd', 'prd.md'));
  expect(box.read('prd.md').startsWith(text)).toBe(true);
  await expectTidy(box, 'prd.md');
});

test('so do a worklog and the evidence in a JSON PRD', async () => {
  const text = await format(jsonPrd([{ verified_at: null, evidence: [] }]), { parser: 'json' });
  const box = sandbox({ 'prd.json': text, 'worklogs/.keep': '' });
  box.agent(
    `${WRITES_FILE}; printf -- '---PROGRESS---\\n* ${LONG}\\nPATTERN: Use *cents*\\n---END-PROGRESS---\\n'`,
  );
  await exits(0, box.run('--check', 'true', '--check', 'ls'));
  await expectTidy(box, 'prd.json', 'worklogs/US-001.md');
});

test('an agent may format a PRD on which a check fails, and is otherwise undone aloud', async () => {
  const untidy = prd('Cart', 'Tax').replaceAll('- [ ]', '* [ ]');
  const box = sandbox({ 'prd.md': untidy });
  box.agent(`${WRITES_FILE}; sed 's/^\\*/-/' prd.md > new; mv new prd.md`);
  expect(await exits(0, box.run('--story', 'US-001'))).toContain('The agent changed prd.md');
  expect(box.read('prd.md')).toContain('* [');
  await exits(0, box.run('--baseline', 'require', '--check', '! grep -l "^\\*" prd.md'));
  expect(box.git('show', 'HEAD:prd.md')).not.toContain('* [');
});
