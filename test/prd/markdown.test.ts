import { describe, expect, test } from 'vitest';
import { criteriaOf, outline, problemsIn, read, storyOf } from './fixture';

describe('checkbox headings', () => {
  test('give the title, the branch, the checks and the stories', () => {
    const prd = read(`
      # PRD: Recipe search

      Find recipes fast.

      **Branch:** \`ralph/search\`

      ## Quality Gates
      - \`npm test\` - Runs the tests
      - No \`any\` types

      ## User Stories

      ### [ ] US-001: Search by name
      Any text.

      **Acceptance Criteria:**
      - [ ] An empty query
        lists every recipe

      ### [X] FEAT-042: Show the time
      - Plain bullets count

      ## Success Criteria
      - [ ] People like it
    `);
    expect(prd).toMatchObject({
      dialect: 'checkbox-md',
      title: 'Recipe search',
      description: 'Find recipes fast.',
      branch: { value: 'ralph/search' },
      checks: ['npm test'],
      stories: [
        { id: 'US-001', title: 'Search by name', description: 'Any text.', done: false },
        { id: 'FEAT-042', done: true },
      ],
    });
    expect(prd.stories.map(criteriaOf)).toEqual([
      ['An empty query lists every recipe'],
      ['Plain bullets count'],
    ]);
  });

  test.each([
    ['### [x] 001: Title', '[x] 001: Title'],
    ['###[x]US-001:Title', '[x] US-001: Title'],
    ['###\u00a0[\u00a0]\u00a0US-001: Title', '[ ] US-001: Title'],
    ['\uFEFF### [ ] US-001: Title ###', '[ ] US-001: Title'],
    ['### [ ] **US-001: Title**', '[ ] US-001: Title'],
    ['### [ ] **US-001:** Title', '[ ] US-001: Title'],
    ['### [ ] US-001: Title <!-- why -->', '[ ] US-001: Title'],
    ['### [-] US-001: Title', '[-] US-001: Title'],
    ['### [done] US-001: Title', '[x] US-001: Title'],
    ['### US-001: Title ✅', '[x] US-001: Title'],
    ['### Story 1: Learn C#', '[ ] 1: Learn C#'],
    ['### [ ] US-001：検索', '[ ] US-001: 検索'],
    ['US-001: Title\n---', '[ ] US-001: Title'],
    ['### [ ] US-001: Title\n- [x] Ticked below', '[ ] US-001: Title'],
    ['### [x] US-001: Title\n- [ ] Open below', '[x] US-001: Title'],
  ])('%j is %s', (text, story) => {
    expect(outline(text)).toEqual([story]);
  });
});

describe('plain headings', () => {
  test('are done when all their criteria are, at any level', () => {
    const text = `
      ## Epic 1: Accounts
      #### US-001: All
      - [x] One
      #### US-002: Some
      - [x] One
      - [ ] Two
      #### US-003: None
      ## Requirements
      ### FR-1: Not a story
    `;
    expect(outline(text)).toEqual(['[x] US-001: All', '[ ] US-002: Some', '[ ] US-003: None']);
    expect(read(text).dialect).toBe('criteria-md');
    expect(problemsIn(text)).toEqual([]);
  });

  test('may carry a status line', () => {
    expect(outline('### US-001: A\n**Status:** Done\n### US-002: B\n**Status:** skipped')).toEqual([
      '[x] US-001: A',
      '[-] US-002: B',
    ]);
  });
});

test('a task list has a story for each top-level box', () => {
  const prd = read(`
    # Plan
    - [x] Set up
    - [ ] Add search (depends on 1)
        - [ ] By name
        - By tag

    ## Success Criteria
    - [ ] Fast
    ## 3. Goals
    - [ ] Popular
  `);
  expect(prd).toMatchObject({
    dialect: 'checklist-md',
    stories: [
      { id: '1', done: true },
      { id: '2', title: 'Add search', dependsOn: [{ story: { id: '1' } }] },
    ],
  });
  expect(criteriaOf(storyOf(prd, 1))).toEqual(['By name', 'By tag']);
});

describe.each(['\n', '\r\n'])('with %j line endings', (eol) => {
  const HIDDEN = '### [ ] US-009: Hidden\n- [ ] Hidden';
  test.each([
    ['a fence', `\`\`\`md\n${HIDDEN}\n\`\`\``],
    ['a tilde fence', `~~~\n\`\`\`\n${HIDDEN}\n~~~`],
    ['a longer fence', `\`\`\`\`\n\`\`\`\n${HIDDEN}\n\`\`\`\n\`\`\`\``],
    ['a fence in a list', '1. Like so:\n   ```\n   ### [ ] US-009: Hidden\n   ```'],
    ['a comment', `<!--\n\n${HIDDEN}\n\n-->`],
    ['a comment in an HTML block', `<details>\n<!--\n\n${HIDDEN}\n\n-->\n</details>`],
    ['front matter', `---\ntitle: Plan\n${HIDDEN}\n---`],
    ['front matter after a BOM', `\uFEFF---\ntitle: Plan\n${HIDDEN}\n---`],
  ])('a heading in %s is no story', (_, block) => {
    const text = `${block}\n\n### [ ] US-001: Real\n`.replaceAll('\n', eol);
    expect(outline(text)).toEqual(['[ ] US-001: Real']);
    expect(problemsIn(text)).toEqual([]);
  });
});

test.each(['Write `<!--` first.', 'A lone <!-- mark.', '---'])('%j hides nothing', (line) => {
  expect(outline(`${line}\n### [ ] US-001: A\n\n---\n### [ ] US-002: B\nEnd with \`-->\`.`)).toHaveLength(2);
});

describe('labelled lines', () => {
  const second = (body: string): ReturnType<typeof storyOf> =>
    storyOf(read(`### [ ] US-001: A\n### [ ] US-002: B\n${body}`), 1);
  const onFirst = { dependsOn: [{ story: { id: 'US-001' } }] };

  test.each([
    ['**Depends on:** US-001 (needs UTF-8)', onFirst],
    ['- **Depends on**: us-1', onFirst],
    ['**Depends on:**\n- US-001', onFirst],
    ['**Depends on:** none', { dependsOn: [], description: '' }],
    ['**Dependencies:** React 18, oauth2', { dependsOn: [] }],
    ['**Priority:** 2', { priority: 2 }],
    ['Priority: High', { priority: 1 }],
    ['**Type:** Bug', { type: 'bug' }],
    ['**Spec:** [search](specs/search.md#top)', { specFile: { value: 'specs/search.md' } }],
    ['**Human review:** yes', { humanReview: 'after' }],
    ['**Human review:** no', { humanReview: undefined }],
    ['**Checks:** `npm test`, `make lint`', { checks: ['npm test', 'make lint'] }],
    ['**Checks:**\n- `npm test`\n- `./x`', { checks: ['npm test', './x'] }],
    ['**Checks:**\n```sh\nnpm test\n```', { checks: ['npm test'] }],
    ['**Checks:** ``echo `date` ok``', { checks: ['echo `date` ok'] }],
  ])('%j', (body, fields) => {
    expect(second(body)).toMatchObject({ criteria: [], ...fields });
  });

  test('a criterion that looks like a label stays a criterion', () => {
    const story = second('**Acceptance Criteria:**\n- Status: done shows a tick');
    expect(criteriaOf(story)).toEqual(['Status: done shows a tick']);
  });

  test('bullets after a list of fields are criteria again', () => {
    const story = second('**Depends on:**\n- US-001\n\n**Priority:** 2\n\n- It works');
    expect(criteriaOf(story)).toEqual(['It works']);
  });
});
