/** The completions that Markdown and JSON share. */
import {
  type CompletionItem,
  CompletionItemKind,
  InsertTextFormat,
  InsertTextMode,
} from 'vscode-languageserver/node';
import { oneLine, shorten } from '../../base/text';
import { freeIds } from '../../prd/ids';
import type { Span, Story, StoryDraft } from '../../prd/model';
import { nextDraft } from '../../prd/write';
import type { PrdDocument } from '../prdDocument';

/** A story with the next free ID, as `render` writes it, with a tab stop for each part to fill in. */
export function newStoryItem(
  document: PrdDocument,
  span: Span,
  render: (draft: StoryDraft) => string,
): CompletionItem {
  const draft = {
    ...nextDraft(document.prd, freeIds(document.prd)(), '\0Title\0'),
    criteria: ['\0Criterion\0'],
  };
  let stops = 0;
  const newText = render(draft)
    .replaceAll('\\u0000', '\0')
    .replace(/[$\\}]/g, (character) => (character === '}' ? character : `\\${character}`))
    .replace(/\0(\w+)\0/g, (_, word: string) => `\${${++stops}:${word}}`);
  return {
    label: `New story ${draft.id}`.trim(),
    kind: CompletionItemKind.Snippet,
    filterText: `${document.prd.text.slice(span.start, span.end)} new story`,
    insertTextFormat: InsertTextFormat.Snippet,
    insertTextMode: InsertTextMode.adjustIndentation,
    textEdit: { range: document.rangeOf(span), newText },
  };
}

/** The stories that `dependent` could still depend on. */
export function dependencyItems(
  document: PrdDocument,
  span: Span,
  dependent: Story | undefined,
  write: (id: string) => string,
): CompletionItem[] {
  const listed = dependent?.dependsOn.filter(
    (each) => each.span.end < span.start || each.span.start > span.end,
  );
  const taken = new Set([dependent, ...(listed ?? []).map(({ story }) => story)]);
  return document.prd.stories
    .filter((story) => story.idSpan && !taken.has(story))
    .map(({ id, title }) => ({
      label: id,
      detail: shorten(oneLine(title), 80),
      kind: CompletionItemKind.Reference,
      filterText: write(id),
      textEdit: { range: document.rangeOf(span), newText: write(id) },
    }));
}
