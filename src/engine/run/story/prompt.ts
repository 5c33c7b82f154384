import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import buildTemplate from '../../../../prompts/build.md';
import type { Agent } from '../../../agents/choose';
import { fenced, firstBytes, lastBytes } from '../../../agents/promptText';
import { RalphError } from '../../../base/errors';
import type { Prd, Story } from '../../../prd/model';
import { readText } from '../../../workspace/files';
import { memoryOf } from '../../../workspace/progress';
import type { Project } from '../../../workspace/project';
import { locateSpec } from '../../../workspace/specs';
import { fillPlaceholders, type ProjectTemplates } from '../../../workspace/templates';
import type { ManagedPaths } from '../../checkout/managedPaths';
import type { WorkingFolder } from '../../checkout/session';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import type { Failure } from '../../protocol/values';
import type { StoryRun } from '../context';

export interface PromptInput {
  project: Project;
  place: WorkingFolder;
  paths: ManagedPaths;
  templates: ProjectTemplates;
  agent?: Agent;
  prd: Prd;
  story: Story;
  checks: string[];
  lastFailure?: Failure;
  /** A check that failed before the first story. */
  inherited?: Failure;
  /** From the user. */
  note?: string;
}

// In bytes. With the template they keep Ralph's own part of a prompt under 24 KB.
const ROOM = { notes: 4000, checks: 1000, patterns: 4500, entry: 1300, failure: 5000, note: 1500 };
const LARGEST_SPEC = 1024 * 1024;

const IN_A_BROWSER =
  'This story has to be seen in a browser. Start the app, open the page with your browser tool, try each criterion, and report what you saw. If you have no such tool, say so in your report.';

const GUIDANCE = new Map(
  Object.entries({
    bug: 'This story is a bug. First write a test that shows it, then fix its cause and not only its symptom.',
    chore: 'This story is a chore. Keep the behaviour as it is, and keep the change small.',
    refactor:
      'This story is a refactoring. Keep the behaviour as it is; the tests that exist must pass unchanged.',
    test: 'This story adds tests. Test behaviour through the public interface, and change other code only to fix a real fault.',
  }),
);

export function promptInput(
  { run, prd, story, ref, checks }: StoryRun,
  checkout: StoryCheckout,
  lastFailure?: Failure,
): PromptInput {
  const { project, templates, agent } = run;
  return {
    project,
    templates,
    agent,
    prd,
    story,
    lastFailure,
    place: checkout,
    paths: checkout.paths,
    checks: checks.commands(checkout, story),
    inherited: checks.inherited,
    note: run.journal.state.recordOf(ref)?.note,
  };
}

export function buildPrompt(input: PromptInput): string {
  const { prompts } = input.templates;
  const template =
    prompts.get(`prompt_${input.story.type ?? 'feature'}`) ?? prompts.get('build') ?? buildTemplate;
  // A project's own template still has to tell the agent its story, and what went wrong last time.
  const story = /\{\{ ?(?:STORY_\w+|PRD_CONTENT) ?\}\}/.test(template) ? '' : '\n\n{{STORY_BLOCK}}';
  const failure = template.includes('LAST_FAILURE') ? '' : '\n\n{{LAST_FAILURE}}';
  return `${fillPlaceholders(template + story + failure, promptValues(input)).trim()}\n`;
}

/** The placeholders that every prompt about a story has. */
export function promptValues(input: PromptInput): Record<string, string | (() => string)> {
  const { prd, story, paths, place, checks } = input;
  const { patterns, recent } = memoryOf(readText(resolve(place.root, paths.progress)) ?? '');
  return {
    STORY_ID: story.id,
    STORY_TITLE: story.title,
    STORY_BLOCK: () => storyBlock(input),
    STORY_GUIDANCE: [
      GUIDANCE.get(story.type ?? ''),
      story.criteria.some(({ text }) => /browser/i.test(text)) && IN_A_BROWSER,
    ]
      .filter(Boolean)
      .join('\n\n'),
    PRD_PATH: paths.folder === '' ? paths.prd : resolve(place.root, paths.prd),
    PRD_CONTENT: prd.text,
    CHECKS:
      firstBytes(checks.map((check) => `- \`${check}\``).join('\n'), ROOM.checks) ||
      'This project has no checks yet.',
    PATTERNS: lastBytes(patterns.map((pattern) => `- ${pattern}`).join('\n'), ROOM.patterns) || 'None yet.',
    RECENT_PROGRESS: recent.map((entry) => firstBytes(entry, ROOM.entry)).join('\n\n') || 'None yet.',
    LAST_FAILURE: feedback(input),
    PROJECT_NOTES: () => projectNotes(input),
  };
}

/** The story as its author wrote it, with every key and line that Ralph does not know. */
function storyBlock({ prd, story, project, place, paths }: PromptInput): string {
  const source = prd.text.slice(story.span.start, story.span.end).replace(/\r\n?/g, '\n');
  const about = prd.title
    ? `It is part of "${firstBytes(prd.title, 200)}". ${firstBytes(prd.description ?? '', 600)}`.trim()
    : '';
  const parts = [about, prd.dialect === 'json' || source === '' ? storyFromFields(story, source) : source];
  if (story.specFile) {
    // A worktree lacks a spec that is not committed.
    const places = [{ ...project, ...place }, project].map((where) =>
      locateSpec(where, resolve(where.root, paths.prd), story.specFile?.value ?? ''),
    );
    const path = places.find(({ state }) => state === 'found')?.path;
    if (path && statSync(path).size > LARGEST_SPEC)
      throw new RalphError(`${story.specFile.value} is over 1 MB, which no agent could use. Shorten it.`);
    if (path) parts.push(`## The story's spec, from ${story.specFile.value}`, readText(path) ?? '');
  }
  return parts.filter(Boolean).join('\n\n');
}

function storyFromFields(story: Story, source: string): string {
  const list = (heading: string, items: string[]): string =>
    items.length > 0 ? `${heading}\n${items.map((item) => `- ${item}`).join('\n')}` : '';
  const shown = story.source.kind === 'json' ? story.source.fields : {};
  const known = new Set(Object.values(shown).map(({ key }) => key));
  const keys =
    story.source.kind === 'json'
      ? (story.source.node.children ?? []).map((each) => each.children?.[0]?.value as string)
      : [];
  return [
    `## ${story.id}: ${story.title}`,
    story.description === story.title ? '' : story.description,
    list(
      'Acceptance criteria:',
      story.criteria.map(({ text }) => text),
    ),
    list('Spec:', story.spec),
    story.notes ? `Notes: ${story.notes}` : '',
    keys.some((key) => !known.has(key)) ? `The story in full:\n${fenced(source, 'json')}` : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function feedback({ lastFailure, inherited, note }: PromptInput): string {
  const failure = lastFailure ?? inherited;
  const heading = lastFailure
    ? '# The last attempt failed'
    : '# A check fails already, and this story has to fix it too';
  const output = failure?.detail ? fenced(lastBytes(failure.detail, ROOM.failure)) : '';
  return [
    ...(note ? ['# A note from the person who wrote the story', firstBytes(note, ROOM.note)] : []),
    ...(failure ? [heading, firstBytes(failure.reason, 600), output] : []),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The project's instructions, unless the agent loads them by itself. */
function projectNotes({ place, agent }: PromptInput): string {
  const files = ['AGENTS.md', 'CLAUDE.md'].flatMap((name) => {
    const text = readText(join(place.folder, name)) ?? readText(join(place.root, name));
    return text?.trim() ? { name, text } : [];
  });
  const loaded = files.filter(({ name }) => agent?.adapter?.loads.includes(name));
  const [first] = files;
  // CLAUDE.md is often a link to AGENTS.md, or imports it.
  if (!first || loaded.some(({ text }) => text === first.text || text.includes(`@${first.name}`))) return '';
  return `# The project's ${first.name}\n\n${firstBytes(first.text.trim(), ROOM.notes)}`;
}
