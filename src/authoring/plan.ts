import planTemplate from '../../prompts/plan.md';
import { fenced, firstBytes } from '../agents/promptText';
import { RalphError } from '../base/errors';
import { freeIds } from '../prd/ids';
import { errorsIn } from '../prd/lint';
import { renderStories } from '../prd/markdown/write';
import type { Prd, StoryDraft } from '../prd/model';
import { parsePrd } from '../prd/parse';
import { applyEdits, editBetween, insertAt } from '../prd/text';
import { bareWord } from '../prd/vocabulary';
import { insertEdit, nextDraft } from '../prd/write';
import { readText, relativePath } from '../workspace/files';
import { freePrdPath, isTemplate, isTemplateStory, templatePath } from '../workspace/init';
import type { PrdFile } from '../workspace/prdFile';
import { invalidPrdError } from '../workspace/problems';
import type { Project } from '../workspace/project';
import { fillPlaceholders, withPlaceholders } from '../workspace/templates';
import { answerFormat, judge, NO_STORIES, storiesIn } from './answers';
import { formatted } from './formatted';
import { newPrdText } from './newPrd';
import type { Proposal } from './proposal';
import { askUntilValid, type Reading, type ReadOnlyAgent } from './readOnlyAgent';

export interface PlanRequest {
  /** The PRD that gains the stories. Without one, they start a new PRD. */
  file?: PrdFile;
  /** Without one, the PRD's own prose says what to plan. */
  wish?: string;
  /** It is run at once, and checks that fail today must pass after the first story. */
  isTask?: boolean;
}

const TASK_RULE =
  'Use as few stories as will do. If a check fails today, the first story has to make it pass.';
const LONGEST_PRD = 200_000;

export function planPrompt(
  { project, prompts, checks }: ReadOnlyAgent,
  { path, prd }: PrdFile,
  task: string,
  opens?: 'prd' | 'task',
): string {
  const template = withPlaceholders(prompts.get('plan') ?? planTemplate, [
    'TASK',
    'PRD_CONTENT',
    'ANSWER_FORMAT',
  ]);
  return fillPlaceholders(template, {
    TASK: task,
    PRD_PATH: relativePath(project.root, path),
    PRD_CONTENT:
      prd.text.trim() &&
      `# The PRD as it stands\n\n${fenced(firstBytes(prd.text, LONGEST_PRD, relativePath(project.root, path)))}`,
    CHECKS:
      checks.map((check) => `- \`${check}\``).join('\n') ||
      'It has none yet. The first story should add a test command.',
    ANSWER_FORMAT: answerFormat(freeIds(prd)(), opens),
  });
}

/** An agent cannot add to a PRD that Ralph cannot read. */
export function assertReadable(project: Project, { path, prd }: PrdFile): void {
  const errors = errorsIn(prd).filter(({ rule }) => rule !== 'no-stories' || prd.instead?.isNearMiss);
  if (errors.length > 0) throw invalidPrdError(relativePath(project.root, path), prd, errors);
}

/** It is there to be planned from: it has no story, or only a box or two in a text about something else. */
export function isProse({ text, stories, dialect, workflow }: Prd): boolean {
  if (text.trim() === '' || isTemplate(text)) return false;
  const inStories = stories.reduce((sum, { span }) => sum + span.end - span.start, 0);
  const prose = text.replace(/^#.*/gm, '').trim().length - inStories;
  const hasOnlyStrayBoxes =
    dialect === 'checklist-md' && !workflow && stories.length <= 2 && prose > inStories;
  return stories.every(({ span }) => isTemplateStory(text.slice(span.start, span.end))) || hasOnlyStrayBoxes;
}

export async function planStories(
  agent: ReadOnlyAgent,
  { file, wish, isTask }: PlanRequest,
): Promise<Proposal> {
  const { project } = agent;
  if (file && !isTemplate(file.prd.text) && file.prd.text.trim() !== '') {
    assertReadable(project, file);
    const task = wish ?? 'Write the stories that the PRD below calls for and does not have yet.';
    // A stray checkbox in prose is no model for the new stories.
    const prd =
      isProse(file.prd) && file.prd.dialect === 'checklist-md'
        ? { ...file.prd, dialect: 'checkbox-md' as const, stories: [] }
        : file.prd;
    const edits = await askForStories(agent, { ...file, prd }, task, (planned) => addTo(prd, planned.drafts));
    return { path: file.path, before: prd.text, edits: await formatted(prd, edits) };
  }
  if (!wish)
    throw new RalphError(
      'The PRD says nothing to plan from yet. Describe what you want, in it or in a sentence.',
    );

  // A template that nobody has touched is a blank page.
  const isBlank = isTemplate(readText(templatePath(project)));
  const path = file?.path ?? (isBlank ? templatePath(project) : freePrdPath(project));
  const before = file?.prd.text ?? readText(path);
  const format = file?.prd.format === 'json' ? 'json' : 'markdown';
  const planned = await askForStories(
    agent,
    { path, prd: parsePrd('', format) },
    isTask ? `${wish}\n\n${TASK_RULE}` : wish,
    ({ prd, drafts }) => {
      const page = parsePrd(newPrdText(format, prd, wish), format);
      const { result, problems } = addTo(page, drafts);
      return { result: result && applyEdits(page.text, result), problems };
    },
    isTask ? 'task' : 'prd',
  );
  const [{ text } = { text: planned }] = await formatted(parsePrd('', format), [insertAt(0, planned)]);
  return { path, before, edits: [before === undefined ? insertAt(0, text) : editBetween(before, text)] };
}

function askForStories<T>(
  agent: ReadOnlyAgent,
  file: PrdFile,
  task: string,
  read: (planned: ReturnType<typeof storiesIn>) => Reading<T>,
  opens?: 'prd' | 'task',
): Promise<T> {
  const call = { role: 'plan', prompt: planPrompt(agent, file, task, opens), prdPath: file.path } as const;
  return askUntilValid(agent, call, (answer) => read(storiesIn(answer)));
}

function addTo(prd: Prd, answered: StoryDraft[]): Reading<Proposal['edits']> {
  // A planner may repeat the stories that it was shown.
  const titles = new Set(prd.stories.map(({ title }) => bareWord(title)));
  const fresh = answered.filter(({ title }) => !titles.has(bareWord(title)));
  if (fresh.length === 0)
    return { problems: [answered.length > 0 ? 'The PRD has all of these stories already.' : NO_STORIES] };
  const { priority, id: hasIds } = nextDraft(prd, 'yes', '');
  const drafts = (hasIds ? withIds(prd, fresh) : withoutIds(fresh)).map((draft, index) => ({
    ...draft,
    priority: priority && priority + index,
  }));
  const placeholder = prd.stories.find(
    ({ span }) => prd.format === 'markdown' && isTemplateStory(prd.text.slice(span.start, span.end)),
  );
  const edits = [
    placeholder
      ? { span: placeholder.span, text: renderStories(prd, drafts, placeholder) }
      : insertEdit(prd, drafts),
  ];
  const { isValid, problems } = judge(
    prd,
    edits,
    prd.stories.length + drafts.length - Number(placeholder !== undefined),
  );
  return { result: isValid ? edits : undefined, problems };
}

export function withIds(prd: Prd, drafts: StoryDraft[]): StoryDraft[] {
  const nextId = freeIds(prd);
  const taken = new Set(drafts.map(({ id }) => id));
  const freeId = (): string => {
    const id = nextId();
    return taken.has(id) ? freeId() : id;
  };
  return drafts.map((draft) => ({ ...draft, id: draft.id || freeId() }));
}

/** Where no story has an ID, the order alone says what comes first. */
export function withoutIds(drafts: StoryDraft[]): StoryDraft[] {
  return drafts.map((draft) => ({ ...draft, id: '', dependsOn: [] }));
}
