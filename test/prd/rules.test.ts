import { describe, expect, test } from 'vitest';
import { fixAll, lint } from '../../src/prd/lint';
import { renameEdits } from '../../src/prd/mentions';
import { applyEdits } from '../../src/prd/text';
import { NO_ADVICE, checkRule, edited, outline, problemsIn, read } from './fixture';

describe('Markdown headings', () => {
  // prettier-ignore
  test.each([
    ['heading-level', '## [ ] US-001: A',
                      '^^', '### [ ] US-001: A'],
    ['heading-level', '#### [ ] US-001: A',
                      '^^^^', '### [ ] US-001: A'],
    ['checkbox-format', '### [] US-001: A',
                        '    ^^', '### [ ] US-001: A'],
    ['checkbox-format', '### [  ] US-001: A',
                        '    ^^^^', '### [ ] US-001: A'],
    ['checkbox-format', '### [ x] US-001: A',
                        '    ^^^^', '### [x] US-001: A'],
    ['checkbox-format', '###[ ] US-001: A',
                        '   ^^^', '### [ ] US-001: A'],
    ['checkbox-format', '### [ ]US-001: A',
                        '    ^^^', '### [ ] US-001: A'],
    ['id-format', '### [ ] US001: A',
                  '        ^^^^^', '### [ ] US-001: A'],
    ['id-format', '### [ ] US-ABC: A',
                  '        ^^^^^^', '### [ ] US-001: A'],
    ['id-separator', '### [ ] US-001 - A',
                     '              ^^^', '### [ ] US-001: A'],
    ['id-separator', '### [ ] US-001 A',
                     '              ^', '### [ ] US-001: A'],
    ['id-missing', '### [ ] Add a form',
                   '^^^^^^^^^^^^^^^^^^', '### [ ] US-001: Add a form'],
    ['id-missing', '### [ ] : Add a form',
                   '^^^^^^^^^^^^^^^^^^^^', '### [ ] US-001: Add a form'],
    ['story-as-list-item', '- [ ] US-001: A',
                           '      ^^^^^^', '### [ ] US-001: A'],
  ])('%s: %s', (rule, line, carets, fixed) => {
    checkRule(rule, { before: `${line}\n${carets}\n`, after: `${fixed}\n` });
  });

  test('a story without a box among boxed ones gets the box of its state', () => {
    checkRule('checkbox-format', {
      before: `
        ### [ ] US-001: A
        ### US-002: B
            ^^^^^^ has no checkbox
        - [x] Done
      `,
      after: `
        ### [ ] US-001: A
        ### [x] US-002: B
        - [x] Done
      `,
    });
  });

  test('a changed ID takes its references along', () => {
    checkRule('id-format', {
      before: `
        ### [ ] US001: A
                ^^^^^ as in US-001
        ### [ ] US-002: B
        **Depends on:** US001
      `,
      after: `
        ### [ ] US-001: A
        ### [ ] US-002: B
        **Depends on:** US-001
      `,
    });
  });

  test('a listed story among headings is an error, unless a heading has its ID', () => {
    expect(problemsIn('- [ ] US-002: B\n\n### [ ] US-001: A')).toEqual(['error story-as-list-item']);
    expect(problemsIn('- [ ] US-001: A\n\n### [ ] US-001: A')).toEqual([]);
  });

  test('a fence that hides stories is reported', () => {
    checkRule('unclosed-block', { before: '### [ ] US-001: A\n```\n^^^ never closed\n### [ ] US-002: B\n' });
  });
});

describe('stories', () => {
  test('the later of two that share an ID is renumbered', () => {
    checkRule('duplicate-id', {
      before: `
        ### US-001: Sign in
        ### US-001: Sign out
            ^^^^^^ An earlier story is already US-001.
      `,
      after: `
        ### US-001: Sign in
        ### US-002: Sign out
      `,
    });
    checkRule('duplicate-id', {
      before: `
        [{"id": 1, "title": "A"},
         {"id": 1, "title": "B"}]
                ^
      `,
      after: `
        [{"id": 1, "title": "A"},
         {"id": 2, "title": "B"}]
      `,
    });
  });

  test('an empty title is reported', () => {
    checkRule('empty-title', { before: '### [ ] US-001:\n^^^^^^^^^^^^^^^ no title\n' });
  });

  test('a finished PRD gets advice', () => {
    expect(problemsIn('### [x] US-001: A')).toEqual(['info no-pending-stories']);
  });

  test('an unknown status is reported', () => {
    checkRule('unknown-status', {
      before: '### US-001: A\n**Status:** Purple\n            ^^^^^^ "Purple"\n',
    });
  });

  test.each(['', '# Plan\n\nProse.', '{}', '[]', '{"project": "A"}', '{"userStories": []}'])(
    '%j has none, and can be given one',
    (text) => {
      const problems = lint(read(text));
      expect(problems).toMatchObject([{ rule: 'no-stories' }]);
      expect(outline(applyEdits(text, problems[0]?.fix?.edits ?? []))).toEqual(['[ ] US-001: [Story title]']);
    },
  );

  test('a list under an unknown key is named', () => {
    checkRule('no-stories', {
      before: '{"work": [{"title": "A", "passes": false}]}\n ^^^^^^ under "work"\n',
    });
  });

  test('a story list of the wrong type gets no second list beside it', () => {
    checkRule('no-stories', { before: '{"userStories": ["Add a form"]}\n ^^^^^^^^^^^^^ list of objects\n' });
  });

  test('a second list of stories is not dropped in silence', () => {
    const list = [{ title: 'A', passes: false }];
    expect(problemsIn(JSON.stringify({ userStories: list, backlog: list }))).toEqual([
      'warning unread-stories',
    ]);
  });
});

describe('JSON', () => {
  const inStory = (line: string): string => `{"userStories": [{"title": "A",\n${line}\n}]}\n`;

  // prettier-ignore
  test.each([
    ['field-type', '"passes": "false"',
                   '          ^^^^^^^ true or false', '"passes": false'],
    ['field-type', '"passes": 1',
                   '          ^', '"passes": true'],
    ['field-type', '"passes": "maybe"',
                   '          ^^^^^^^', undefined],
    ['field-type', '"priority": "2"',
                   '            ^^^ a number', '"priority": 2'],
    ['field-type', '"acceptanceCriteria": "B"',
                   '                      ^^^ a list', '"acceptanceCriteria": ["B"]'],
    ['field-type', '"dependsOn": {}',
                   '             ^^ story IDs', undefined],
    ['misspelled-field', '"acceptanceCritera": []',
                         '^^^^^^^^^^^^^^^^^^^', '"acceptanceCriteria": []'],
    ['misspelled-field', '"pases": true',
                         '^^^^^^^', '"passes": true'],
    ['json-syntax', '"passes": False',
                    '          ^^^^^', '"passes": false'],
    ['json-syntax', '"notes": "a\tb"',
                    '         ^^^^^ control character', '"notes": "a\\tb"'],
    ['json-syntax', '"passes": false\n"notes": ""',
                    '^^^^^^^ comma is missing', '"passes": false,\n"notes": ""'],
    ['json-syntax', '"notes": "a "" b"',
                    '             ^^^^', undefined],
  ])('%s: %j', (rule, line, carets, fixed) => {
    checkRule(rule, { before: inStory(`${line}\n${carets}`), after: fixed && inStory(fixed) });
  });

  test('a wrong type is a warning where its meaning is plain', () => {
    expect(problemsIn(inStory('"passes": "false"'))).toEqual(['warning field-type']);
    expect(problemsIn(inStory('"passes": []'))).toEqual(['error field-type']);
  });

  test("keys of the author's own are left alone", () => {
    expect(problemsIn(inStory('"phases": 1, "description2": "", "category": "ui"'))).toEqual([]);
  });

  test('a misspelled story list is still read', () => {
    expect(problemsIn('{"userStorys": [{"title": "A"}]}')).toEqual(['warning misspelled-field']);
  });
});

describe('a merge conflict', () => {
  const conflict = (side: string): string => `<<<<<<< HEAD\n${side}\n=======\n${side}\n>>>>>>> main\n`;

  test('is the only problem reported', () => {
    expect(problemsIn(conflict('### [ ] US-001: A'))).toEqual(['error merge-conflict']);
    expect(problemsIn(`{\n${conflict('"a": 1')}}`)).toEqual(['error merge-conflict']);
  });

  test('in a fence is an example', () => {
    expect(problemsIn(`### [ ] US-001: A\n\`\`\`\n${conflict('a')}\`\`\``)).toEqual([]);
  });
});

test('settings change severities, but cannot make broken JSON readable', () => {
  const severities = {
    ...NO_ADVICE,
    'heading-level': 'error',
    'id-format': 'off',
    'json-syntax': 'off',
  } as const;
  expect(lint(read('## [ ] US1: A'), { severities })).toMatchObject([
    { rule: 'heading-level', severity: 'error' },
  ]);
  expect(lint(read('{"a"'), { severities })).toMatchObject([{ rule: 'json-syntax' }]);
});

describe('Fix All', () => {
  test.each([
    ['## [] US001 - Title', '### [ ] US-001: Title'],
    ['## [ x] US001 - Title', '### [x] US-001: Title'],
    ['###[]A\r\n###[]B\r\n', '### [ ] US-001: A\r\n### [ ] US-002: B\r\n'],
    ['- [ ] US-001: A\n  - B\n- [x] US-002: C', '### [ ] US-001: A\n  - B\n### [x] US-002: C'],
    ['[{"title": "A"\n"pases": "no"}]', '[{"title": "A",\n"passes": false}]'],
  ])('turns %j into %j', (before, after) => {
    expect(fixAll(read(before))).toBe(after);
  });

  test.each([
    '### [ ] US-001: A\n### [ ] US-001: B\n### [ ] US-002: C\n**Depends on:** US-001',
    '## [ ] US-001: A\n### Notes\nText that a new level would cut off.',
  ])('leaves %j to the person', (text) => {
    expect(fixAll(read(text))).toBe(text);
  });
});

test.each(['US-004: Pay', '**US-004: Pay**', '**US-004**: Pay', '- [ ] US-004: Pay', '1. US-004 - Pay'])(
  '"%s" below a story is reported, and its fix makes it one',
  (line) => {
    const prd = read(`### [ ] US-001: Cart\n- It sums\n\n${line}\n- It is paid\n`);
    const [problem] = lint(prd).filter(({ rule }) => rule === 'unread-work');
    expect(outline(applyEdits(prd.text, problem.fix!.edits))).toEqual([
      '[ ] US-001: Cart',
      '[ ] US-004: Pay',
    ]);
  },
);

test('Fix All takes the mentions of an ID along, and keeps a status word', () => {
  expect(fixAll(read('### [ ] US-001: Cart\nUnlike US002.\n\n### [blocked] US002: Tax\n'))).toBe(
    '### [ ] US-001: Cart\nUnlike US-002.\n\n### [ ] US-002: Tax\n\n**Status:** blocked\n',
  );
});

test('renaming the second of two stories with one ID leaves the first', () => {
  const text = '### [ ] US-001: Cart\n\n### [ ] US-001: Tax\n\n### [ ] US-002: Pay\nAfter US-001.\n';
  expect(edited(text, (prd) => renameEdits(prd, prd.stories[1], 'US-009'))).toBe(
    text.replace('US-001: Tax', 'US-009: Tax'),
  );
});
