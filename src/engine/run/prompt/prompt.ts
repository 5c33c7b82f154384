import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import buildTemplate from '../../../../prompts/build.md';
import visitTemplate from '../../../../prompts/visit.md';
import { firstBytes, lastBytes } from '../../../agents/promptText';
import { asksForLook } from '../../../prd/browser';
import { sharedSections } from '../../../prd/context';
import { readText } from '../../../workspace/files';
import { memoryOf } from '../../../workspace/progress';
import { fillPlaceholders } from '../../../workspace/templates';
import { type EarlierWork, earlierWorkText, refinementLead, userNote } from './attempts';
import type { PromptInput } from './input';
import { pathFor, prdContext, storyContext, storyList } from './prdContext';
import { storyBlock } from './storyBlock';
import { lessonsOfOtherPrds } from '../../../workspace/lessons';

// In bytes. With the other parts' limits they keep Ralph's own part of a prompt under 48 KB.
const ROOM = { notes: 5500, checks: 1000, patterns: 4200, entry: 1100 };

const IN_A_BROWSER =
  'This story has to be seen in a browser. If you have a browser tool, try each criterion with it, and save a screenshot in the folder that `$RALPH_EVIDENCE_DIR` names. If you have none, say so in your report.';

const GUIDANCE = new Map(
  Object.entries({
    bug: 'This story is a bug. First write a test that shows it, then fix its cause and not only its symptom.',
    chore: 'This story is a chore. Keep the behaviour as it is, and keep the change small.',
    refactor:
      'This story is a refactoring. Keep the behaviour as it is; the tests that exist must pass unchanged.',
    test: 'This story adds tests. Test behaviour through the public interface, and change other code only to fix a real fault.',
  }),
);

const MUST_PROVE =
  'This story is done only when a test that you add fails without your change and passes with it, or when a reviewer approves it.';

export function buildPrompt(input: PromptInput, earlier: EarlierWork): string {
  const { prompts } = input.templates;
  const template =
    prompts.get(`prompt_${input.story.type ?? 'feature'}`) ?? prompts.get('build') ?? buildTemplate;
  // A project's own template still has to tell the agent its story, and what went wrong last time.
  const story = /\{\{ ?(?:STORY_(?!LIST)\w+|PRD_CONTENT) ?\}\}/.test(template) ? '' : '\n\n{{STORY_BLOCK}}';
  const failure = template.includes('LAST_FAILURE') ? '' : '\n\n{{LAST_FAILURE}}';
  const values = promptValues(input, template);
  const visits = input.visits && fillPlaceholders(visitTemplate, input.visits).trim();
  const LAST_FAILURE = [visits, userNote(input), earlierWorkText(earlier)].filter(Boolean).join('\n\n');
  const prompt = fillPlaceholders(template + story + failure, { ...values, LAST_FAILURE });
  return `${`${refinementLead(input)}\n\n${prompt}`.trim()}\n`;
}

export function notesOf(input: PromptInput): string {
  return `${refinementLead(input)}\n\n${userNote(input)}`.trim();
}

/** The placeholders that every prompt about a story has. */
export function promptValues(input: PromptInput, template: string): Record<string, string | (() => string)> {
  const { project, prd, story, paths, place, settings } = input;
  const progress = pathFor(input, paths.progress);
  const { patterns: own, recent } = memoryOf(readText(place.pathOf(paths.progress)) ?? '');
  const prdPaths = [paths.prd, ...paths.others].map((path) => resolve(project.root, path));
  const earlier = lessonsOfOtherPrds(project, resolve(project.root, paths.progress), prdPaths);
  // Where room is short, the last ones stay.
  const patterns = [...new Set([...earlier.filter((pattern) => !own.includes(pattern)), ...own])];
  const sections = sharedSections(prd);
  const context = prdContext(input, sections);
  const list = (): string => storyList(input);
  // A template that leaves out the plan gets it with its story.
  const plan = (): string[] => (/PRD_CON(?:TEXT|TENT)/.test(template) ? [] : [context, list()]);
  return {
    STORY_ID: story.id,
    STORY_TITLE: story.title,
    STORY_BLOCK: () =>
      [storyContext(input, sections, context), storyBlock(input), ...plan()].filter(Boolean).join('\n\n'),
    STORY_LIST: list,
    STORY_GUIDANCE: [
      GUIDANCE.get(story.type ?? ''),
      !input.visits && story.criteria.some(({ text }) => asksForLook(text)) && IN_A_BROWSER,
      settings.proof === 'require' && MUST_PROVE,
    ]
      .filter(Boolean)
      .join('\n\n'),
    PRD_PATH: pathFor(input, paths.prd),
    PRD_CONTENT: prd.text,
    PRD_CONTEXT: context,
    CHECKS: firstBytes(checkLines(input).join('\n'), ROOM.checks) || 'This project has no checks yet.',
    PATTERNS:
      lastBytes(patterns.map((pattern) => `- ${pattern}`).join('\n'), ROOM.patterns, progress) || 'None yet.',
    RECENT_PROGRESS:
      recent.map((entry) => firstBytes(entry, ROOM.entry, progress)).join('\n\n') || 'None yet.',
    LAST_FAILURE: notesOf(input),
    PROJECT_NOTES: () => projectNotes(input),
  };
}

function checkLines({ checks, place, story }: PromptInput): string[] {
  return checks.commands(place, story).map((command) => {
    const isExcused = checks.excused.has(command) && !story.checks.includes(command);
    if (isExcused)
      return `- \`${command}\` (it failed already before this run; you need not fix that, but make nothing else in it fail)`;
    return `- \`${command}\`${checks.inherited?.commands.includes(command) ? ' (it failed already before this story, which has to make it pass)' : ''}`;
  });
}

/** The project's instructions, unless the agent loads them by itself. */
function projectNotes({ place, agent }: PromptInput): string {
  const files = ['AGENTS.md', 'CLAUDE.md'].flatMap((name) => {
    const path = existsSync(join(place.folder, name)) ? name : join(place.root, name);
    const text = readText(resolve(place.folder, path));
    return text?.trim() ? { name, path, text } : [];
  });
  const loaded = files.filter(({ name }) => agent?.adapter?.loads.includes(name));
  const [first] = files;
  // CLAUDE.md is often a link to AGENTS.md, or imports it.
  if (!first || loaded.some(({ text }) => text === first.text || text.includes(`@${first.name}`))) return '';
  return `# The project's ${first.name}\n\n${firstBytes(first.text.trim(), ROOM.notes, first.path)}`;
}
