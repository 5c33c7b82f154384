/** Tools that keep their state outside the file, so that a tick in it would mean nothing. */

export interface Tracker {
  name: string;
  /** The folder that shows that a project uses it. */
  folder: string;
  message: string;
  owns(path: string, start: string): boolean;
}

const ADVICE =
  'so Ralph cannot run or tick it. Write the work that you want built as a PRD, or have Ralph plan one from it.';

export const TRACKERS: readonly Tracker[] = [
  {
    name: 'Beads',
    folder: '.beads',
    message: `Beads keeps its issues in a database, of which its files are only an export, ${ADVICE}`,
    owns: (path, start) =>
      /(?:^|\/)\.beads\//.test(path) || (/\.jsonl$/i.test(path) && start.includes('"issue_type"')),
  },
  {
    name: 'Backlog.md',
    folder: 'backlog/tasks',
    message: `Backlog.md has a file for each task, which only its own command may change, ${ADVICE}`,
    owns: (path, start) =>
      /^\uFEFF?\s*---\s+id: [^]*^status: /m.test(start) &&
      (/(?:^|\/)backlog\/\w+\/[^/]*$/i.test(path) || /^created_date: /m.test(start)),
  },
  {
    name: 'BMAD',
    folder: '_bmad-output',
    message: `BMAD keeps the state of its stories in sprint-status.yaml, ${ADVICE}`,
    owns: (path, start) =>
      /(?:^|\/)(?:_bmad-output\/|sprint-status\.ya?ml$)/i.test(path) ||
      /^\uFEFF?# Story \d+\.\d+[^]*^## Tasks \/ Subtasks/m.test(start),
  },
];

export function trackerOf(path: string, text: string): Tracker | undefined {
  const start = text.slice(0, 5000);
  return TRACKERS.find((tracker) => tracker.owns(path, start));
}
