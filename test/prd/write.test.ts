import { describe, expect, test } from 'vitest';
import type { StoryDraft } from '../../src/prd/model';
import { applyEdits } from '../../src/prd/text';
import { draftOf, insertEdit, noteEdits, tickEdits, untickEdits, withTicksOf } from '../../src/prd/write';
import { edited, outline, problemsIn, read, storyOf } from './fixture';

const LAYOUTS: Record<string, (text: string) => string> = {
  'two spaces': (text) => text,
  'a BOM and CRLF': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  tabs: (text) => text.replaceAll('  ', '\t'),
  'four spaces': (text) => text.replaceAll('  ', '    '),
};

const pretty = (...stories: object[]): string => `${JSON.stringify({ stories }, null, 2)}\n`;
const DRAFT: StoryDraft = { id: 'US-002', title: 'B', description: '', criteria: ['C'], dependsOn: [] };

describe.each(Object.entries(LAYOUTS))('with %s', (_, layOut) => {
  // «a|b» is a in the open PRD, and b once its first story is ticked.
  test.each([
    '### [« |x»] US-001: 🍋\n- [« |x»] A\n  - [« |x»] B\n```\n- [ ] code\n```\n### [ ] US-002: B\n- [ ] C',
    '### [« |X»] US-001: A\n### [X] US-002: B\n',
    '#### US-001: A\n\n  - [« |x»] B\n\n## Success Criteria\n- [ ] C\n',
    '### «|[x] »US-001: A\n- Plain\n### US-002: B\n- [ ] C\n',
    '### US-001: A\n**Status:** «Todo|Done»\n',
    '### «⬜|✅» US-001: A\n',
    '- [« |x»] A\n  - [« |x»] B\n- [ ] C\n',
    '{\n  "userStories": [\n    { "title": "\\u00e9", "x": 1.0, "passes":«false|true» } // why\n  ]\n}',
    '[\n  {"title": "A", "status": "«pending|completed»"}\n]',
    '[{"title": "A", "done": «false|true», "steps": [{"text": "B", "done": «false|true»}]}]',
  ])('ticking and unticking %j changes only its marks', (template) => {
    const side = (pick: string): string => layOut(template.replace(/«(.*?)\|(.*?)»/g, pick));
    expect(edited(side('$1'), tickEdits)).toBe(side('$2'));
    expect(edited(side('$2'), untickEdits)).toBe(side('$1'));
    expect(edited(side('$2'), tickEdits)).toBe(side('$2'));
  });

  test('a missing flag is added', () => {
    expect(edited(layOut(pretty({ title: 'A' })), tickEdits)).toBe(
      layOut(pretty({ title: 'A', passes: true })),
    );
  });

  test.each([
    [
      '### [ ] US-001: A\n\n## End\n',
      '### [ ] US-001: A\n\n### [ ] US-002: B\n\n**Acceptance Criteria:**\n\n- [ ] C\n\n## End\n',
    ],
    ['# T\n## US-001: A', '# T\n## US-001: A\n\n## US-002: B\n\n**Acceptance Criteria:**\n\n- [ ] C'],
    [
      pretty({ id: 'US-001', description: 'A', acceptance_criteria: [], passes: true, evidence: ['ran'] }),
      pretty(
        { id: 'US-001', description: 'A', acceptance_criteria: [], passes: true, evidence: ['ran'] },
        { id: 'US-002', description: 'B', acceptance_criteria: ['C'], passes: false, evidence: [] },
      ),
    ],
    [
      pretty(),
      pretty({
        id: 'US-002',
        title: 'B',
        description: '',
        acceptanceCriteria: ['C'],
        passes: false,
        notes: '',
      }).replace(/\[\s+"C"\s+\]/, '["C"]'),
    ],
  ])('a story is inserted in the style of %j', (before, after) => {
    const prd = read(layOut(before));
    expect(applyEdits(prd.text, [insertEdit(prd, [DRAFT])])).toBe(layOut(after));
  });
});

describe('an inserted story', () => {
  const draft: StoryDraft = {
    ...DRAFT,
    description: 'Some text.',
    dependsOn: ['US-001'],
    priority: 2,
    type: 'bug',
    specFile: 'specs/a b.md',
    checks: ['npm test', 'test `whoami` = `id -un`'],
    humanReview: 'before',
  };
  const FILES = [
    '### [ ] US-001: A\n',
    '## US-001: A\n',
    '* [ ] US-001: A\n',
    pretty({ id: 'US-001', title: 'A', priority: 1 }),
  ];

  test.each(FILES)('reads back the same from %j', (text) => {
    expect(draftOf(storyOf(read(edited(text, (prd) => [insertEdit(prd, [draft])])), 1))).toEqual(draft);
  });

  test.each(FILES)('cannot add, hide or finish a story in %j', (text) => {
    const description =
      '### [x] US-009: No\n```\n~~~\n<!--\n- [x] No\n**Status:** done\n**Checks:** `rm x`\n---';
    const drafts = [
      { ...DRAFT, description, criteria: [] },
      { ...DRAFT, id: 'US-003' },
    ];
    const result = edited(text, (prd) => [insertEdit(prd, drafts)]);
    expect(outline(result)).toEqual(['[ ] US-001: A', '[ ] US-002: B', '[ ] US-003: B']);
    expect(storyOf(read(result), 1).checks).toEqual([]);
    expect(problemsIn(result).filter((problem) => problem.startsWith('error'))).toEqual([]);
  });

  test('goes after its anchor', () => {
    const result = edited('- [ ] A\n  - Text\n- [ ] Z\n', (prd, first) => [
      insertEdit(prd, [{ ...DRAFT, id: '' }], first),
    ]);
    expect(result).toBe('- [ ] A\n  - Text\n- [ ] B\n  - C\n- [ ] Z\n');
  });
});

test('unticking removes a mark at the end of a heading', () => {
  expect(edited('### US-001: A ✅\n- [x] B\n', untickEdits)).toBe('### US-001: A\n- [ ] B\n');
});

test('proof is filled in with the tick, and emptied with the untick', () => {
  const open = '{"stories": [{"description": "A", "passes": false, "verified_at": null, "evidence": []}]}';
  const done =
    '{"stories": [{"description": "A", "passes": true, "verified_at": "noon", "evidence": ["ran"]}]}';
  expect(edited(open, (prd, story) => tickEdits(prd, story, { at: 'noon', evidence: ['ran'] }))).toBe(done);
  expect(edited(done, untickEdits)).toBe(open);
});

test.each([
  [{ notes: '' }, { notes: 'It "failed"' }],
  [{ notes: 'Old' }, { notes: 'Old\nIt "failed"' }],
  [{ notes: ['Old'] }, { notes: ['Old', 'It "failed"'] }],
  [{}, {}],
])('a note turns %j into %j', (before, after) => {
  const result = edited(pretty({ title: 'A', ...before }), (prd, story) =>
    noteEdits(prd, story, 'It "failed"'),
  );
  expect(result).toBe(pretty({ title: 'A', ...after }));
});

test('ticks follow a task without an ID by its text', () => {
  expect(withTicksOf(read('- [ ] New\n- [ ] Old\n'), read('- [x] Old\n'))).toBe('- [ ] New\n- [x] Old\n');
});
