/** What builder and reviewer are told of the PRD around their story. */
import { resolve } from 'node:path';
import { fairShare, fenced, firstBytes } from '../../../agents/promptText';
import { oneLine, shorten } from '../../../base/text';
import { sectionsAround, type SharedSection } from '../../../prd/context';
import { storiesOfBatch } from '../../../prd/model';
import { companionsOf } from '../../../workspace/companions';
import { relativePath } from '../../../workspace/files';
import { documentsIn } from '../../../workspace/specs';
import type { StoryView } from '../../present/stories';
import { isInCheckout } from '../../session/managedPaths';
import type { PromptInput } from './input';

// In bytes.
const ROOM = { shared: 13_000, section: 1500, cited: 1200, list: 2800, documents: 700 };
const SMALLEST_SHARE = 200;
const REQUIREMENT_ID = /\b[A-Z]{1,5}[-.]?\d+(?:\.\d+)*\b/g;

/** The path by which an agent finds a file of the user's checkout. */
export function pathFor({ place, paths }: Pick<PromptInput, 'place' | 'paths'>, path: string): string {
  return paths.folder === '' && isInCheckout(path) ? path : place.pathOf(path);
}

/** The same for every story, so it stands early in a prompt, where a provider can cache it. */
export function prdContext(input: PromptInput, sections: readonly SharedSection[]): string {
  const path = pathFor(input, input.paths.prd);
  const texts = sections.filter(({ isEmpty }, index) => !isEmpty || index === 0).map(({ text }) => text);
  // Every section gets its start in, so that a long appendix hides no requirement.
  const share = Math.max(SMALLEST_SHARE, fairShare(texts, ROOM.shared - texts.length * (path.length + 30)));
  const shared = firstBytes(
    texts.map((text) => firstBytes(text, share, path)).join('\n\n'),
    ROOM.shared,
    path,
  );
  const companions = companionList(input);
  const documents = linkedDocuments(input, texts.join('\n'), companions);
  return [
    shared && `# The plan\n\nThis is what ${path} says outside its stories.\n\n${fenced(shared, 'markdown')}`,
    companions,
    documents,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function companionList(input: PromptInput): string {
  const { project, prd, paths } = input;
  const found = companionsOf(project, { path: resolve(project.root, paths.prd), prd });
  const lines = found.map((path) => `- ${pathFor(input, relativePath(project.root, path))}`);
  return found.length > 0
    ? `These belong to the plan. Read them before you start:\n\n${lines.join('\n')}`
    : '';
}

/** The story's own section, the requirements that it cites and its documents, where `shared` lacks them. */
export function storyContext(input: PromptInput, sections: readonly SharedSection[], shared: string): string {
  const { prd, story, paths } = input;
  const path = pathFor(input, paths.prd);
  const around = sectionsAround(sections, story).filter(
    (section) => section !== sections[0] || prd.dialect === 'json',
  );
  const own = storiesOfBatch(story)
    .map(({ span }) => prd.text.slice(span.start, span.end))
    .join('\n');
  const ids = new Set(own.match(REQUIREMENT_ID)?.filter((id) => id !== story.id));
  const cites = (line: string): boolean =>
    (line.slice(0, 40).match(REQUIREMENT_ID) ?? []).some((id) => ids.has(id));
  const cited = sections.flatMap(({ text }) => (cites(text) ? [text] : text.split('\n').filter(cites)));
  const unseen = (texts: readonly string[]): string =>
    texts.filter((text) => !shared.includes(text.slice(0, ROOM.section / 2))).join('\n');
  const isListedOnly = around.length === 1 && around[0]?.isEmpty && /stories|tasks/i.test(around[0].name);
  return [
    around.length > 0 &&
      !isListedOnly &&
      `It stands under ${shorten(around.map(({ name }) => `"${name}"`).join(', '), 400)}.`,
    firstBytes(
      unseen(
        around
          .filter(({ isEmpty }) => !isEmpty)
          .map(({ text }) => text)
          .reverse(),
      ),
      ROOM.section,
      path,
    ),
    firstBytes(unseen(cited), ROOM.cited, path),
    // The spec stands in the prompt in full.
    linkedDocuments(input, own.replace(story.specFile?.value ?? '', ''), shared),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function linkedDocuments(input: PromptInput, text: string, listedAlready = ''): string {
  const { project, paths } = input;
  const found = documentsIn(project, resolve(project.root, paths.prd), text)
    .map((path) => relativePath(project.root, path))
    .flatMap((path) => ([paths.prd, paths.progress].includes(path) ? [] : `- ${pathFor(input, path)}`));
  const fresh = [...new Set(found)].filter(
    (line) => !listedAlready.includes(`${line}\n`) && !listedAlready.endsWith(line),
  );
  return fresh.length > 0
    ? `It names these documents. Read those that bear on the story:\n\n${firstBytes(fresh.join('\n'), ROOM.documents)}`
    : '';
}

/** Of a long list, the stories around this one. */
export function storyList(input: PromptInput): string {
  const { views, story } = input;
  if (views.length < 2) return '';
  const own = Math.max(
    0,
    views.findIndex((view) => storiesOfBatch(story).includes(view.story)),
  );
  const lineAt = (index: number): string => {
    const { story: each, state } = views[index] as StoryView;
    return `- ${shorten(oneLine(`${each.id}: ${each.title}`), 100)} (${storiesOfBatch(story).includes(each) ? 'this story' : state === 'running' ? 'being built elsewhere' : state})`;
  };
  let [start, end, size] = [own, own + 1, 0];
  while (size < ROOM.list - 300 && end - start < views.length) {
    if (start > 0) size += Buffer.byteLength(lineAt(--start));
    if (end < views.length) size += Buffer.byteLength(lineAt(end++));
  }
  const left = views.length - (end - start);
  const lines = views.slice(start, end).map((_, index) => lineAt(start + index));
  return `# The plan's stories\n\n${lines.join('\n')}${left > 0 ? `\n\n${left} more are in ${pathFor(input, input.paths.prd)}` : ''}`;
}
