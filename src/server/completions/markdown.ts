import { type CompletionItem, CompletionItemKind } from 'vscode-languageserver/node';
import { labelMeaning } from '../../prd/markdown/labels';
import { renderStories } from '../../prd/markdown/write';
import type { PrdDocument } from '../prdDocument';
import { dependencyItems, newStoryItem } from './items';
import { lineEnding } from '../../prd/text';

const LABELS = ['Acceptance Criteria', 'Depends on', 'Priority', 'Type', 'Spec', 'Human review', 'Checks'];

export function markdownCompletions(document: PrdDocument, offset: number): CompletionItem[] {
  const { prd } = document;
  const typed = /.*$/.exec(prd.text.slice(Math.max(0, offset - 1000), offset))?.[0] ?? '';
  const line = { start: offset - typed.length, end: offset };
  const above = prd.stories.findLast(({ span }) => span.start < line.start);

  const label = /^[\s*_-]*([\p{L} -]+)[*_]*:/u.exec(typed)?.[1];
  if (/dependsOn$/i.test(labelMeaning(label ?? '') ?? '')) {
    const word = /[\w.-]*$/.exec(typed)?.[0] ?? '';
    return dependencyItems(document, { start: offset - word.length, end: offset }, above, (id) => id);
  }
  const items: CompletionItem[] = [];
  if (/^(?:#{1,6} ?|- ?)?$/.test(typed) && (!typed.startsWith('-') || prd.dialect === 'checklist-md')) {
    const model = above ?? prd.stories.find(({ title }) => title !== '');
    const isAboveHeading = /^[ \t]*(?:\r\n|\n|\r)#/.test(prd.text.slice(offset, offset + 100));
    const gap = isAboveHeading ? lineEnding(prd.text) : '';
    items.push(newStoryItem(document, line, (draft) => renderStories(prd, [draft], model) + gap));
  }
  if (above && !prd.workflow && /^(?:\*{1,2}\p{L}*)?$/u.test(typed)) {
    for (const name of LABELS) {
      const textEdit = { range: document.rangeOf(line), newText: `**${name}:** ` };
      items.push({ label: `**${name}:**`, kind: CompletionItemKind.Property, textEdit });
    }
  }
  return items;
}
