/** Turns GitHub issues into stories. */
import * as z from 'zod/mini';
import { messageOf, RalphError } from '../base/errors';
import { tryParseJson } from '../base/json';
import { count, listed } from '../base/text';
import { gh, readAnswer } from '../github/gh';
import { draftOfIssue, type Issue, issueOf } from '../prd/issues';
import { parsePrd } from '../prd/parse';
import { applyEdits, editBetween } from '../prd/text';
import { insertEdit, nextDraft } from '../prd/write';
import { readText, relativePath } from '../workspace/files';
import { freePrdPath, isTemplate, templatePath } from '../workspace/init';
import type { PrdFile } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import { withoutTwins } from '../workspace/twins';
import { assertReadable } from './plan';
import type { Proposal } from './proposal';

export interface IssueQuery {
  numbers?: string[];
  labels?: string[];
  milestone?: string;
  repo?: string;
}

export interface Imported {
  /** Absent where there is nothing new. */
  proposal?: Proposal;
  message: string;
}

const MOST_ISSUES = 999;
const FIELDS = '--json=number,title,body,url';

const blockersSchema = z.array(z.object({ url: z.string(), state: z.string() }));
const issuesSchema = z.array(
  z.object({
    number: z.number(),
    title: z.string(),
    body: z.string(),
    url: z.string().check(z.regex(/^https:\/\/\S+$/)),
    blockedBy: z.nullish(z.union([blockersSchema, z.object({ nodes: blockersSchema })])),
  }),
);

/** Oldest first. */
export async function fetchIssues(
  { folder }: Project,
  { numbers = [], labels = [], milestone, repo }: IssueQuery,
  signal: AbortSignal,
): Promise<Issue[]> {
  const wrong = numbers.find((number) => !/^#?\d+$/.test(number));
  if (wrong)
    throw new RalphError(
      `"${wrong}" is not an issue number. Give a number such as 12, a label or a milestone.`,
    );
  const filters = [
    ...labels.map((label) => `--label=${label}`),
    ...(milestone ? [`--milestone=${milestone}`] : []),
  ];
  if (numbers.length + filters.length === 0)
    throw new RalphError('Say which issues to import: by number, by label or by milestone.');

  let fields = `${FIELDS},blockedBy`;
  const ask = async (...args: string[]): Promise<unknown> => {
    try {
      const all = ['issue', ...args, fields, ...(repo ? [`--repo=${repo}`] : [])];
      return tryParseJson(await gh(all, 'gh could not read the issues', { cwd: folder, signal }));
    } catch (error) {
      // An older gh, or an older GitHub Enterprise, knows no blockers.
      if (fields === FIELDS || !messageOf(error).includes('blockedBy')) throw error;
      fields = FIELDS;
      return ask(...args);
    }
  };
  // gh fetches page after page up to the limit, which is 30 unless it is given.
  const answers =
    filters.length > 0
      ? [await ask('list', '--state=open', `--limit=${MOST_ISSUES + 1}`, ...filters)].flat()
      : [];
  if (answers.length > MOST_ISSUES)
    throw new RalphError(
      `Over ${MOST_ISSUES} issues match, the most that Ralph imports at once. Add a label or a milestone.`,
    );
  for (const number of numbers) answers.push(await ask('view', number.replace('#', '')));

  const issues = readAnswer(issuesSchema, answers).map(({ blockedBy, ...issue }) => ({
    ...issue,
    blockers: (Array.isArray(blockedBy) ? blockedBy : (blockedBy?.nodes ?? [])).flatMap(({ url, state }) =>
      state.toUpperCase() === 'OPEN' ? url : [],
    ),
  }));
  const pull = issues.find(({ url }) => !/\/issues\/\d+$/.test(url));
  if (pull) throw new RalphError(`#${pull.number} is a pull request. Leave it out.`);
  return [...new Map(issues.map((issue) => [issue.url, issue])).values()].sort((a, b) => a.number - b.number);
}

/** The PRD that has imported issues already, if there is one. */
export function prdWithIssues(files: readonly PrdFile[]): PrdFile | undefined {
  return withoutTwins(files).find(({ prd }) => prd.stories.some(issueOf));
}

/** Adds the issues that no PRD has yet to `file`, or else to a new PRD. */
export function importIssues(
  project: Project,
  issues: readonly Issue[],
  file: PrdFile | undefined,
  allPrds: readonly PrdFile[],
): Imported {
  const known = new Set(
    [...allPrds, ...(file ? [file] : [])].flatMap(({ prd }) =>
      prd.stories.map((story) => issueOf(story)?.url),
    ),
  );
  const unknown = issues.filter(({ url }) => !known.has(url));
  const ids = new Map(file?.prd.stories.map((story) => [issueOf(story)?.url, story.id]));
  // A story can wait only for one of its own PRD.
  let fresh = unknown;
  const canWait = ({ blockers }: Issue): boolean =>
    blockers.every((url) => ids.has(url) || fresh.some((each) => each.url === url));
  while (!fresh.every(canWait)) fresh = fresh.filter(canWait);
  const held = unknown
    .filter((issue) => !fresh.includes(issue))
    .map(
      ({ number, blockers }) =>
        ` #${number} is left out, because it is blocked by ${listed(blockers)}. Import it with that, or once that is closed.`,
    )
    .join('');
  if (fresh.length === 0 && held) return { message: held.trim() };
  if (issues.length === 0) return { message: 'No open issue matches.' };
  if (fresh.length === 0)
    return { message: `Nothing is new: ${count(issues.length, 'issue is', 'issues are')} imported already.` };
  if (file) assertReadable(project, file);
  if (file?.prd.workflow ?? file?.prd.dialect === 'checklist-md')
    throw new RalphError('Issues do not fit into a task list. Name a PRD, or none.');

  const path =
    file?.path ??
    (isTemplate(readText(templatePath(project))) ? templatePath(project) : freePrdPath(project));
  const prd = file && !isTemplate(file.prd.text) ? file.prd : parsePrd('# GitHub issues\n', 'markdown');
  const taken = new Set(prd.stories.map(({ id }) => id.toUpperCase()));
  for (const { number, url } of fresh) {
    // Another repository may have an issue of the same number.
    let id = `GH-${number}`;
    for (let suffix = 2; taken.has(id); suffix++) id = `GH${suffix}-${number}`;
    ids.set(url, id);
  }
  const drafts = fresh.map((issue, index) => {
    const draft = nextDraft(prd, ids.get(issue.url) ?? '', '');
    const dependsOn = issue.blockers.flatMap((url) => ids.get(url) ?? []);
    return draftOfIssue(issue, { ...draft, dependsOn, priority: draft.priority && draft.priority + index });
  });
  const edit = insertEdit(prd, drafts);
  const before = file?.prd.text ?? readText(path);
  const edits = prd === file?.prd ? [edit] : [editBetween(before ?? '', applyEdits(prd.text, [edit]))];
  const skipped = issues.length - unknown.length;
  return {
    proposal: { path, before, edits },
    message: `Added ${count(fresh.length, 'issue')} to ${relativePath(project.folder, path)}.${skipped > 0 ? ` ${count(skipped, 'was', 'were')} imported already.` : ''}${held}`,
  };
}
