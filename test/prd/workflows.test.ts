import { describe, expect, test } from 'vitest';
import { freeIds, storyFinder } from '../../src/prd/ids';
import { fixAll, lint } from '../../src/prd/lint';
import { isPending, type ListChoices, type Prd } from '../../src/prd/model';
import { readyStories } from '../../src/prd/order';
import { reparse } from '../../src/prd/parse';
import { openWorkIn } from '../../src/prd/readable';
import { applyEdits } from '../../src/prd/text';
import { insertEdit, nextDraft, tickEdits, withoutTicks } from '../../src/prd/write';
import { prdFrom } from '../../src/workspace/prdFile';
import { KIRO, OPEN_SPEC, SPEC_KIT, TASK_LISTS } from '../support/taskLists';

type Path = keyof typeof TASK_LISTS;
const list = (path: Path, choices?: ListChoices) => prdFrom(path, TASK_LISTS[path], choices);
const outline = ({ stories }: Prd) =>
  stories.map(({ done, skipped, id, title }) => `${done ? 'x' : skipped ? '-' : 'o'} ${id} ${title}`);
const ticked = (prd: Prd, id: string) => applyEdits(prd.text, tickEdits(prd, storyFinder(prd.stories)(id)!));
const groups = ({ stories }: Prd) =>
  stories.flatMap(({ id, builtWith }) =>
    builtWith ? [id, ...builtWith.map((each) => each.id)].join(' ') : [],
  );

test.each<[Path, string[]]>([
  ['.kiro/specs/notes/tasks.md', ['x 1 Set up', 'o 2 Store notes', '- 3 Benchmark']],
  [
    'openspec/changes/notes/tasks.md',
    [
      'x 1.1 Add the table',
      'o 1.2 Add the queries',
      'o 1.2.1 For one note',
      'o 1.3 Index it',
      'o 2.1 Measure it',
    ],
  ],
  ['.taskmaster/tasks/tasks.json', ['o 1 Old idea']],
  ['docs/plans/notes.md', ['o 1 Store', 'o 2a List']],
  ['.ralph/fix_plan.md', ['o 1 Store', '- 2 Rewrite', 'x 3 Start']],
  ['IMPLEMENTATION_PLAN.md', ['o 1 Add the table']],
  ['feature_list.json', ['o 1 Store']],
  ['tasks.yaml', ['o 1 Store', 'o 2 List', 'o 3 Share']],
])('%s is read by its own rules', (path, expected) => {
  expect(outline(list(path))).toEqual(expected);
});

describe.each(Object.keys(TASK_LISTS) as Path[])('%s', (path) => {
  const saved = prdFrom(
    `C:\\work\\${path.replaceAll('/', '\\')}`,
    `\uFEFF${TASK_LISTS[path].replaceAll('\n', '\r\n')}`,
  );

  test('reads the same with a BOM and CRLF, and has nothing to fix', () => {
    expect(outline(saved)).toEqual(outline(list(path)));
    expect(lint(saved)).toEqual([]);
    expect(fixAll(saved)).toBe(saved.text);
  });

  test('a tick finishes its own task, and can be taken back', () => {
    for (const [index, story] of saved.stories.entries()) {
      if (!isPending(story)) continue;
      const after = reparse(saved, applyEdits(saved.text, tickEdits(saved, story)));
      expect(after.stories.map(({ done }) => done)).toEqual(
        saved.stories.map((each) => each.done || each === story),
      );
      expect(outline(reparse(saved, withoutTicks(after, [after.stories[index]!])))).toEqual(outline(saved));
    }
  });

  test('an added task is read back', () => {
    const draft = nextDraft(saved, freeIds(saved)(), 'One more');
    const after = reparse(saved, applyEdits(saved.text, [insertEdit(saved, [draft])]));
    expect(after.stories.at(-1)).toMatchObject({ title: 'One more', ...(draft.id && { id: draft.id }) });
    expect([after.stories.length, lint(after)]).toEqual([saved.stories.length + 1, []]);
  });
});

test('Spec Kit has its IDs, its order and its own mark, also in another place', () => {
  const prd = prdFrom('todo.md', SPEC_KIT);
  expect(outline(prd).slice(2, 4)).toEqual(['o T003 Add the formatter', 'o T004 Contract test for saving']);
  expect(prd.stories.map(({ stage }) => stage)).toEqual([0, 1, 1, 3, 3, 5, 6, 7, 7]);
  expect(prd.stories[6]!.dependsOn[0]!.story!.id).toBe('T006');
  expect(groups(prd)).toEqual(['T004 T005 T006 T007', 'T005 T006 T007']);
  expect(ticked(prd, 't2')).toContain('- [X] T002 [P]');
  expect(prdFrom('prd.md', SPEC_KIT).workflow).toBeUndefined();
});

test('a failing test goes with the code up to the next one, and a test of what exists stands alone', () => {
  const text = [
    'Write a failing test for A',
    'Build A',
    'Write a failing test for B',
    'Build B',
    'Fix the failing tests',
    'Add tests for C',
  ]
    .map((title, index) => `${index % 4 ? '' : `## ${index + 1}. Part\n`}- [ ] 1.${index + 1} ${title}\n`)
    .join('');
  expect(groups(prdFrom('openspec/changes/a/tasks.md', text))).toEqual(['1.1 1.2', '1.3 1.4']);
});

test("Kiro's tick leaves optional children alone, unless they are asked for", () => {
  const path = '.kiro/specs/notes/tasks.md';
  const required = KIRO.replace('[-] 2.', '[x] 2.').replace('[ ] 2.2', '[x] 2.2');
  expect(ticked(list(path), '2')).toBe(required);
  const all = list(path, { optional: true });
  expect(outline(all)).toEqual(['o 1 Set up', 'o 2 Store notes', 'o 3 Benchmark']);
  expect(ticked(all, '2')).toBe(required.replace('[ ]* 2.3', '[x]* 2.3'));
});

test('a number that a list repeats gets a letter', () => {
  const prd = prdFrom('.kiro/specs/a/tasks.md', '- [x] 6. Store\n\n- [ ] 6. Store\n  - Add the table\n');
  expect([outline(prd), lint(prd)]).toEqual([['x 6 Store', 'o 6b Store'], []]);
});

test('a position finds a task where no ID does', () => {
  const find = storyFinder(prdFrom('openspec/changes/a/tasks.md', OPEN_SPEC).stories);
  expect(['1.2', '2', '5', '6'].map((name) => find(name)?.id)).toEqual(['1.2', '1.2', '2.1', undefined]);
});

test("Task Master's order, subtasks and tags", () => {
  const prd = list('.taskmaster/tasks/tasks.json', { tag: 'notes' });
  expect(readyStories(prd).map(({ id }) => id)).toEqual(['4', '5', '2']);
  expect(JSON.parse(ticked(prd, '4')).notes.tasks[3]).toMatchObject({
    status: 'done',
    subtasks: [{ status: 'done' }, { status: 'cancelled' }],
  });
  expect(ticked(list('.taskmaster/tasks/tasks.json'), '1')).toContain(
    '"Old idea",\n        "status": "done"',
  );
  expect(lint(list('.taskmaster/tasks/tasks.json', { tag: 'nots' }))[0]!.message).toContain(
    'no tag "nots" (the tags are master, notes)',
  );
});

test('a tick in YAML keeps comments and layout, and broken YAML is named', () => {
  const prd = list('tasks.yaml');
  expect(
    applyEdits(
      prd.text,
      prd.stories.flatMap((story) => tickEdits(prd, story)),
    ),
  ).toBe(
    '# Mine\ntasks:\n  - title: Store\n    completed: true # soon\n  - title: List\n    description: |\n      By date\n    completed: true\n  - {title: Share, completed: true}\n',
  );
  expect(lint(prdFrom('tasks.yaml', 'tasks:\n  - title: [\n')).map(({ rule }) => rule)).toEqual([
    'yaml-syntax',
  ]);
});

test.each([
  ['.beads/issues.jsonl', '{"id":"n-1","title":"Store","status":"open"}\n', 'Beads'],
  [
    'backlog/tasks/task-1 - Store.md',
    '---\nid: TASK-1\nstatus: To Do\n---\n- [ ] #1 It is kept\n',
    'Backlog.md',
  ],
  ['_bmad-output/planning-artifacts/epics.md', '### Story 1.1: Store\n', 'BMAD'],
  [
    'docs/stories/1.1.md',
    '# Story 1.1: Store\n\nStatus: done\n\n## Tasks / Subtasks\n- [ ] Add it\n',
    'BMAD',
  ],
])('%s is refused by its name', (path, text, name) => {
  const prd = prdFrom(path, text);
  expect([prd.stories, lint(prd)]).toMatchObject([
    [],
    [{ severity: 'error', message: expect.stringContaining(name) }],
  ]);
});

describe('open work outside the stories', () => {
  const STORY = '### [ ] US-001: Cart\n- [ ] It sums\n\n';
  const found = (text: string, path = 'prd.md') =>
    openWorkIn(prdFrom(path, text)).map(({ span }) => text.slice(span.start, span.end));

  test.each([
    ['### [ US-006: Tax', '### [ ] US-006: Tax'],
    ['### - [ ] US-007: Tax', '### [ ] US-007: Tax'],
    ['### [*] US-002: Tax', '### [ ] US-002: Tax'],
    ['### [*] Tax', '### [ ] US-002: Tax'],
    ['### ( ) Tax', '### [ ] US-002: Tax'],
    ['### Tax', '### [ ] US-002: Tax'],
  ])('%j is reported once, with a fix', (heading, repaired) => {
    const body = '\n\n**Acceptance Criteria:**\n- [ ] It adds\n';
    const prd = prdFrom('prd.md', STORY + heading + body);
    const problems = lint(prd);
    expect(problems.map(({ rule }) => rule)).toEqual(['unread-work']);
    expect(applyEdits(prd.text, problems[0]!.fix!.edits)).toBe(STORY + repaired + body);
  });

  test('a box counts, unless it is optional or describes the product', () => {
    expect(
      found(
        `${STORY}## Wrap up\n- [ ] Lint\n- [x] Tag\n- [ ] Blog (optional)\n\n## Success Criteria\n- [ ] Fast\n`,
      ),
    ).toEqual(['- [ ] Lint']);
    expect(found('- [x] Cart\n  - [ ] Tax\n')).toEqual(['Tax']);
    expect(found('### [x] US-001: Cart\n- [ ] It sums\n')).toEqual([]);
    expect(found('- [ ] T001 Cart\n- [ ] Tax\n', 'specs/a/tasks.md')).toEqual(['- [ ] Tax']);
  });
});

test("a plan's tasks are found behind a nested fence, and at any level", () => {
  const example = '```markdown\n# Title\n```bash\nnpm i\n```\n- [ ] Sample\n```';
  const prd = prdFrom(
    'docs/plans/a.md',
    `### Task 1: Readme\n\n${example}\n\n## Task 2: Parser\n\n\`\`\`js\nx\n\`\`\`\n\n### Task 3: More\n`,
  );
  expect([outline(prd), prd.stories[0]!.criteria, lint(prd)]).toEqual([
    ['o 1 Readme', 'o 2 Parser', 'o 3 More'],
    [],
    [],
  ]);
});

test('OpenSpec takes any list marker, and any mark but an x for open', () => {
  const prd = prdFrom(
    'openspec/changes/a/tasks.md',
    '- [~] 1.1 A\n+ [ ] 1.2 B\n1. [ ] 1.3 C\n* [?] 1.4 D\n- [-] 1.5 E\n- [X] 1.6 F\n',
  );
  expect([outline(prd), lint(prd)]).toEqual([
    ['o 1.1 A', 'o 1.2 B', 'o 1.3 C', 'o 1.4 D', 'o 1.5 E', 'x 1.6 F'],
    [],
  ]);
  expect(ticked(prd, '1.4')).toBe(prd.text.replace('[?]', '[X]'));
});
