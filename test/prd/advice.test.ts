import { describe, expect, test } from 'vitest';
import { lint } from '../../src/prd/lint';
import { parsePrd } from '../../src/prd/parse';
import { checkRule, outline, problemsIn, read } from './fixture';

const story = (title: string, ...criteria: string[]) =>
  `### [ ] US-001: ${title}\n${criteria.map((text) => `- [ ] ${text}\n`).join('')}`;
const json = (...userStories: object[]) =>
  JSON.stringify({
    userStories: userStories.map((each) => ({ title: 'T', criteria: ['Sums'], passes: false, ...each })),
  });

describe('dependencies', () => {
  test('an unknown one gets the nearest ID', () => {
    checkRule('unknown-dependency', {
      before: `
        ### [ ] US-001: Cart
        ### [ ] US-002: Tax
        **Depends on:** US-011
                        ^^^^^^ Did you mean US-001?
      `,
      after: `
        ### [ ] US-001: Cart
        ### [ ] US-002: Tax
        **Depends on:** US-001
      `,
    });
  });

  test('a cycle is named once, and blocks only stories that are pending', () => {
    const cycle = (passes: boolean) =>
      json({ id: 'A-1', dependsOn: ['A-2'], passes }, { id: 'A-2', dependsOn: ['A-1'] });
    expect(lint(read(cycle(false))).map(({ message }) => message)).toEqual([
      expect.stringContaining('A-1 → A-2 → A-1'),
    ]);
    expect(problemsIn(cycle(true))).toEqual(['warning dependency-cycle']);
  });

  test('a story before its dependency swaps places with it', () => {
    checkRule('dependency-order', {
      before: `
        ### [ ] US-001: Tax
        **Depends on:** US-002
                        ^^^^^^ comes before US-002
        ### [ ] US-002: Cart
      `,
      after: `
        ### [ ] US-002: Cart
        ### [ ] US-001: Tax
        **Depends on:** US-002
      `,
    });
  });

  test('numbered priorities are the order', () => {
    const ranked = (priority: number) =>
      json({ id: 'A-1', priority, dependsOn: ['A-2'] }, { id: 'A-2', priority: 2 });
    expect(problemsIn(ranked(3))).toEqual([]);
    expect(lint(read(ranked(1)))[0]?.fix?.title).toBe('Swap priorities with A-2');
  });
});

test('an invalid branch name gets a valid one', () => {
  checkRule('invalid-branch-name', {
    before: `
      {"branchName": "ralph/my feature..", "userStories": []}
                      ^^^^^^^^^^^^^^^^^^ Git does not allow
    `,
    after: `
      {"branchName": "ralph/my-feature", "userStories": []}
    `,
  });
});

test('a UI story gains a criterion after its last one', () => {
  checkRule('ui-without-browser-check', {
    before: `
      ### [ ] US-001: Pay button
      ^^^^^^^^^^^^^^^^^^^^^^^^^^ browser
      * [ ] It is green,
        and large

      Notes
    `,
    after: `
      ### [ ] US-001: Pay button
      * [ ] It is green,
        and large
      * [ ] Verify in browser

      Notes
    `,
  });
});

const numbered = (amount: number) => Array.from({ length: amount }, (_, index) => `Row ${index} shows`);

test.each([
  [story('[Story title]', 'Sums'), ['warning template-placeholder']],
  [story('Cart', 'Links to [the docs](x.md)', '`[a, b]` is sorted'), []],
  [story('Cart'), ['info no-criteria']],
  ['- [ ] Add a cart\n- [ ] Add tax', []],
  ['### [ ] US-1: A\n### [ ] US-2: B\n### [ ] US-3: C', ['info no-criteria']],
  [
    story('Cart', 'Works correctly', 'Checkout works as expected.'),
    ['info vague-criterion', 'info vague-criterion'],
  ],
  [story('Cart', '`npm run lint` works', 'Sorting works correctly for 0, 1 and 1,000 rows'), []],
  [story('Cart', ...numbered(13)), ['info story-too-large']],
  [story('Cart', ...numbered(12), 'Typecheck passes'), []],
  [story('Tests for the login form', 'Sums'), []],
  [`A terminal app.\n\n${story('Confirm dialog', 'Sums')}`, []],
  [story('Login form', 'Works correctly').replaceAll('[ ]', '[x]'), ['info no-pending-stories']],
])('advice on %j', (text, expected) => {
  expect(problemsIn(text, {})).toEqual(expected);
});

test('a ✅ above unticked criteria is no tick, and Ralph says why', () => {
  expect(outline('### US-001: Cart ✅\n- [ ] Sums')).toEqual(['[ ] US-001: Cart']);
  expect(problemsIn('### US-001: Cart ✅\n- [ ] Sums')).toEqual(['warning unknown-status']);
  expect(outline('### US-001: Cart ✅\n- Sums')).toEqual(['[x] US-001: Cart']);
});

test('text as a terminal or a model leaves it is read as meant', () => {
  expect(outline('\x1b[32m### [ ] US-001: Cart\x1b[0m\n')).toEqual(['[ ] US-001: Cart']);
  const fenced = parsePrd(`\`\`\`json\n${json({ id: 'A-1' })}\n\`\`\`\n`, 'json');
  expect([fenced.stories.length, lint(fenced)]).toEqual([1, []]);
});
