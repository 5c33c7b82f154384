/** Finds what was asked for in an agent's answer, among its chatter. */
import { errorsIn, lint } from '../prd/lint';
import { countTicked, type Prd, type StoryDraft, type TextEdit } from '../prd/model';
import { dependencyOrder } from '../prd/order';
import { parsePrd, reparse } from '../prd/parse';
import { applyEdits, contains } from '../prd/text';
import { draftOf } from '../prd/write';

const NEW_PRD = `Answer with a PRD in Markdown. Start with a short title as a heading of one hash. If the stories share goals, non-goals or design decisions, put those next, in short sections under headings of two hashes: every story's agent gets them. Then come the stories`;
const NAME_A_BRANCH =
  'Under the title, name a git branch for the work, as in `**Branch:** ralph/short-name`.';

export function answerFormat(firstId: string, opens?: 'prd' | 'task'): string {
  return `# How to answer

${opens ? NEW_PRD : 'Answer with the new stories alone, in Markdown'}, with IDs from ${firstId} on. Each story has:

- a heading of three hashes, an empty checkbox, its ID, a colon and its title, as in \`### [ ] ${firstId}: Title\`;
- a short description;
- if it needs other stories, a line \`**Depends on:**\` with their IDs;
- a line \`**Acceptance Criteria:**\`, and under it one \`- [ ]\` line for each criterion.${opens === 'prd' ? `\n\n${NAME_A_BRANCH}` : ''}`;
}

/** Models like to wrap a whole document in a code fence. */
function unfenced(answer: string): string {
  const opening = /^(`{3,})(?:markdown|md)?[ \t]*\n(?=\s*#)/m.exec(answer);
  if (!opening?.[1] || /^#{1,6} /m.test(answer.slice(0, opening.index))) return answer;
  const start = opening.index + opening[0].length;
  const end = answer.lastIndexOf(`\n${opening[1]}`);
  return answer.slice(start, end < start ? undefined : end);
}

/** A Markdown document, from its first heading on and without a verdict after it. */
export function documentIn(answer: string): string {
  const marked = /^---DOCUMENT---\n([^]*?)\n---END-DOCUMENT---/m.exec(answer)?.[1];
  const text =
    marked ??
    unfenced(answer)
      .replace(/^[^]*?^(?=#{1,6} )/m, '')
      .replace(/\n(?:---PROGRESS---[^]*|SUCCESS\s*)$/, '');
  return text.trim() === '' ? '' : `${text.trim()}\n`;
}

export interface Planned {
  /** The whole answer, for what it says outside its stories. */
  prd: Prd;
  /** Each after what it depends on. */
  drafts: StoryDraft[];
}

export function storiesIn(answer: string): Planned {
  const text = unfenced(answer).replace(/^---PROGRESS---$[^]*/m, '');
  const whole = parsePrd(text, 'markdown');
  // What follows the last criterion or field is a goodbye, and no part of the story.
  const last = whole.stories.at(-1)?.criteria.at(-1)?.span.end ?? text.length;
  const rest = /^.*(?:\n+(?:[ \t]+\S|\*\*[\w ]+:\*\*).*)*/.exec(text.slice(last))?.[0] ?? '';
  const { stories, dialect } = parsePrd(text.slice(0, last) + rest, 'markdown');
  // An agent must not choose the commands that Ralph runs, nor the files that it sends to a model.
  const drafts = dependencyOrder(dialect === 'checklist-md' ? [] : stories).order.map((story) => ({
    ...draftOf(story),
    checks: undefined,
    specFile: undefined,
    priority: undefined,
  }));
  return { prd: whole, drafts };
}

export const NO_STORIES = 'The answer holds no story under a heading such as "### [ ] US-001: Title".';

const WORTH_ANOTHER_TRY = [
  'no-criteria',
  'vague-criterion',
  'story-too-large',
  'template-placeholder',
  'empty-title',
];

/** Ralph's own rules, on the PRD as the edits would leave it. The first edit holds the new stories. */
export function judge(
  prd: Prd,
  edits: TextEdit[],
  expectedStories: number,
): { isValid: boolean; problems: string[] } {
  const after = reparse(prd, applyEdits(prd.text, edits));
  const [first] = edits;
  const start = applyEdits(
    prd.text.slice(0, first?.span.start),
    edits.filter(({ span }) => first && span.end < first.span.start),
  ).length;
  const added = { start, end: start + (first?.text.length ?? 0) };
  const known = new Set(errorsIn(prd).map(({ message }) => message));
  const problems = lint(after).filter(({ severity, rule, span, message }) =>
    severity === 'error'
      ? !known.has(message)
      : WORTH_ANOTHER_TRY.includes(rule) && contains(added, span.start),
  );
  const lines = problems.map(
    ({ span, message, rule }) =>
      `${after.stories.findLast((story) => story.span.start <= span.start)?.id ?? 'The PRD'}: ${message} (${rule})`,
  );

  if (after.stories.length !== expectedStories || countTicked(after) !== countTicked(prd)) {
    const misread =
      'Ralph would not read each of them as a pending story. Use IDs like the ones that the PRD has, and give each a criterion that is not ticked yet.';
    return { isValid: false, problems: [...lines, misread] };
  }
  return { isValid: problems.every(({ severity }) => severity !== 'error'), problems: lines };
}
