import { expect, test } from 'vitest';
import { isSequence, readyStories } from '../../src/prd/order';
import { criteriaOf, outline, problemsIn, read, storyOf } from './fixture';

const json = JSON.stringify;

test('reads the common family', () => {
  const prd = read(
    json({
      project: 'Recipes',
      branchName: 'ralph/search',
      userStories: [
        { id: 'US-001', title: 'Later', acceptanceCriteria: ['A'], priority: 2, passes: false, notes: 'n' },
        { id: 'US-002', title: 'Sooner', priority: 1, passes: false, humanReview: true },
      ],
    }),
  );
  expect(prd).toMatchObject({
    title: 'Recipes',
    branch: { value: 'ralph/search' },
    stories: [{ criteria: [{ text: 'A' }], notes: 'n' }, { humanReview: 'after' }],
  });
  expect(readyStories(prd).map(({ id }) => id)).toEqual(['US-002', 'US-001']);
  expect(isSequence(prd)).toBe(true);
});

test('reads typed stories', () => {
  const story = { id: 'story-1', title: 'Fix', type: 'bug', spec: ['One'], checks: ['./ci'] };
  const prd = read(
    json({ projectName: 'Recipes', userStories: [{ ...story, specFile: 'a.md', passes: false }] }),
  );
  expect(prd).toMatchObject({ title: 'Recipes', stories: [{ ...story, specFile: { value: 'a.md' } }] });
});

test('reads the evidence family', () => {
  const story = { id: 'AUTH-001', description: 'Sign in', acceptance_criteria: ['A'], passes: true };
  const prd = read(json({ title: 'Auth', stories: [{ ...story, verified_at: 'now', evidence: ['ran'] }] }));
  expect(prd).toMatchObject({ title: 'Auth', stories: [{ id: 'AUTH-001', title: 'Sign in', done: true }] });
  expect(criteriaOf(storyOf(prd))).toEqual(['A']);
});

test.each([
  ['[{"description": "A", "complete": true}]', '[x] 1: A'],
  ['{"tasks": [{"id": 7, "name": "A", "status": "completed"}]}', '[x] 7: A'],
  ['{"phases": [{"name": "P", "items": [{"title": "A", "done": false}]}]}', '[ ] 1: A'],
  ['{"prd": {"stories": {"S-1": {"title": "A", "passes": true}}}}', '[x] S-1: A'],
  ['{"stories": [{"title": "A", "passes": false, "status": "done"}]}', '[ ] 1: A'],
  ['{"stories": [{"title": "A", "passes": false, "skip": true, "done": "May"}]}', '[-] 1: A'],
  ['{"stories": [{"title": "A", "passes": "false"}]}', '[ ] 1: A'],
  ['{"stories": [{"title": "", "description": "A", "passes": false}]}', '[ ] 1: A'],
  ['\uFEFF{ // plan\n"stories": [{"title": "A", "passes": true,},],}', '[x] 1: A'],
])('%s is %s', (text, story) => {
  expect(outline(text)).toEqual([story]);
});

test('a story waits for its dependencies', () => {
  const stories = [
    { id: 'A-1', title: 'A', dependsOn: ['A-3'], passes: false },
    { id: 'A-2', title: 'B', passes: true },
    { id: 'A-3', title: 'C', dependencies: ['A-2', 'react'], passes: false },
  ];
  expect(readyStories(read(json({ stories }))).map(({ id }) => id)).toEqual(['A-3']);
});

test.each([
  ['size', `{"a": "${'a'.repeat(10 * 1024 * 1024)}"}`],
  ['JSON stories', json({ stories: Array(10_001).fill({ title: 'A' }) })],
  ['Markdown stories', '### [ ] US-1: A\n'.repeat(10_001)],
  ['JSON depth', `{"a": ${'['.repeat(100_000)}`],
  ['JSON depth, after a comment with a quote', `{ // a 5" nail\n${'"a":{'.repeat(100_000)}`],
  ['JSON depth, with brackets that do not match', `{"a": ${'[},'.repeat(100_000)}`],
  ['Markdown depth', `${'> '.repeat(101)}text`],
])('refuses a file past the limit on %s', (_, text) => {
  expect(problemsIn(text)).toEqual(['error too-large']);
});
