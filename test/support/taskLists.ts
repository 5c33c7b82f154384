/** A small list of each workflow, at its usual path. */
export const SPEC_KIT = `# Tasks: Notes

## Phase 1: Setup

- [X] T001 Create the project
- [ ] T002 [P] Add the linter
- [ ] T003 [P] Add the formatter

## Phase 2: User Story 1 - Notes (Priority: P1)

**Goal**: Keep notes

### Tests for User Story 1

- [ ] T004 [P] [US1] Contract test for saving
- [ ] T005 [P] [US1] Contract test for listing

### Implementation for User Story 1

- [ ] T006 [US1] Build the store
- [ ] T007 [US1] Add the query (depends on T006)

## Phase 3: Polish

- [ ] T008 [P] Write the manual
- [ ] T009 [P] Write the changelog (depends on T008)

## Notes

- [P] tasks touch different files
`;

export const KIRO = `# Implementation Plan

- [x] 1. Set up
  - [x] 1.1 Add the table
  - [ ]* 1.2 Add property tests

- [-] 2. Store notes
- [x] 2.1 Add the column
  - Status: active or archived
- [ ] 2.2 Add the query
  - _Requirements: 1.2_
- [ ]* 2.3 Add unit tests

- [ ]* 3. Benchmark
`;

export const OPEN_SPEC = `## 1. Store

- [x] 1.1 Add the table
- [ ] 1.2 Add the queries
  - [ ] 1.2.1 For one note
- [-] 1.3 Index it

## 2. Success Criteria

* [ ] 2.1 Measure it
`;

const task = (id: number, title: string, more = {}) => ({
  id,
  title,
  status: 'pending',
  priority: 'medium',
  dependencies: [],
  subtasks: [],
  ...more,
});

export const TASK_MASTER = `${JSON.stringify(
  {
    master: { tasks: [task(1, 'Old idea')] },
    notes: {
      tasks: [
        task(1, 'Table', { status: 'done' }),
        task(2, 'Export', { priority: 'low' }),
        task(3, 'Search', { priority: 'high', dependencies: ['4.1'] }),
        task(4, 'Index', {
          status: 'in-progress',
          subtasks: [
            { id: 1, title: 'Words', status: 'pending' },
            { id: 2, title: 'Emoji', status: 'cancelled' },
          ],
        }),
        task(5, 'Sharing', { status: 'review' }),
        task(6, 'Themes', { status: 'deferred' }),
      ],
    },
  },
  null,
  2,
)}\n`;

export const TASK_LISTS = {
  'specs/001-notes/tasks.md': SPEC_KIT,
  '.kiro/specs/notes/tasks.md': KIRO,
  'openspec/changes/notes/tasks.md': OPEN_SPEC,
  '.taskmaster/tasks/tasks.json': TASK_MASTER,
  'docs/plans/notes.md':
    '# Notes\n\n## Task 1: Store\n\n**Step 1: Write it**\n\n## Iteration 2a: List\n\n- [x] Write it\n- [ ] Test it\n',
  '.ralph/fix_plan.md':
    '## High Priority\n- [ ] Store\n\n## Future Enhancements\n- [ ] Rewrite\n\n## Completed\n- [x] Start\n',
  'IMPLEMENTATION_PLAN.md': '### 1. Store\n\n- [ ] Add the table\n- Acceptance:\n  - [x] It is there\n',
  'feature_list.json': '[{ "description": "Store", "steps": ["Look"], "passes": false, "notes": "" }]\n',
  'tasks.yaml':
    '# Mine\ntasks:\n  - title: Store\n    completed: false # soon\n  - title: List\n    description: |\n      By date\n  - {title: Share}\n',
};
