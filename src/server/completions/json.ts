import { getLocation, type Node } from 'jsonc-parser';
import { type CompletionItem, CompletionItemKind, InsertTextFormat } from 'vscode-languageserver/node';
import * as z from 'zod';
import { indentUnit } from '../../prd/json/edit';
import { storyKeyMeaning, TOP_KEYS } from '../../prd/json/keys';
import { prdSchema, storySchema } from '../../prd/json/schema';
import { idValue } from '../../prd/json/style';
import { propertiesOf, spanOf } from '../../prd/json/tree';
import { storyObject } from '../../prd/json/write';
import type { Span } from '../../prd/model';
import { insertAt } from '../../prd/text';
import { bareWord } from '../../prd/vocabulary';
import type { PrdDocument } from '../prdDocument';
import { dependencyItems, newStoryItem } from './items';

const EMPTY_VALUES: Partial<Record<string, string>> = { array: '[$1]', number: '${1:1}', string: '"$1"' };

export function jsonCompletions(document: PrdDocument, offset: number): CompletionItem[] {
  const { prd } = document;
  const { isAtPropertyKey, path, previousNode } = getLocation(prd.text, offset);
  const typed = previousNode && offset <= spanOf(previousNode).end ? spanOf(previousNode) : undefined;
  const word = /\w*$/.exec(prd.text.slice(Math.max(0, offset - 40), offset))?.[0] ?? '';
  const span = typed ?? { start: offset - word.length, end: offset };
  const story = prd.stories.find((each) => each.span.start < offset && offset < each.span.end);
  const key = String(path.findLast((step) => typeof step === 'string'));

  if (!isAtPropertyKey && story && storyKeyMeaning(key)?.field === 'dependsOn') {
    return dependencyItems(document, span, story, (id) => JSON.stringify(idValue(prd, id)));
  }
  if (isAtPropertyKey) {
    if (story?.source.kind === 'json') {
      return fieldItems(
        document,
        span,
        storySchema,
        story.source.node,
        (name) => storyKeyMeaning(name)?.field,
      );
    }
    const meaningOf = (name: string): string => TOP_KEYS.get(bareWord(name)) ?? name;
    return path.length === 1 ? fieldItems(document, span, prdSchema, prd.json?.root, meaningOf) : [];
  }
  const list = prd.json?.list && spanOf(prd.json.list);
  if (story || !list || offset <= list.start || offset >= list.end) return [];
  const gap = /\}(\s*)$/.exec(prd.text.slice(list.start, span.start).slice(-200))?.[1];
  const after = /^\s*\{/.test(prd.text.slice(span.end, span.end + 200)) ? ',' : '';
  // The comma belongs on the line of the story above.
  const before = gap === '' ? ',' : '';
  const item = newStoryItem(
    document,
    span,
    (draft) => before + JSON.stringify(storyObject(prd, draft), null, indentUnit(prd.text)) + after,
  );
  const comma = gap && insertAt(span.start - gap.length, ',');
  return [
    comma ? { ...item, additionalTextEdits: [{ range: document.rangeOf(comma.span), newText: ',' }] } : item,
  ];
}

/** The fields that the object lacks under any of their spellings. */
function fieldItems(
  document: PrdDocument,
  span: Span,
  schema: z.ZodObject,
  object: Node | undefined,
  meaningOf: (key: string) => string | undefined,
): CompletionItem[] {
  const others = propertiesOf(object).filter(({ keyNode }) => keyNode.offset !== span.start);
  const present = new Set(others.map(({ key }) => meaningOf(key)));
  const hasValue = /^\s*:/.test(document.prd.text.slice(span.end, span.end + 20));
  const fields = z.toJSONSchema(schema).properties as Record<string, { type?: string; description?: string }>;
  return Object.entries(fields)
    .filter(([name]) => !present.has(meaningOf(name)) && !(name === 'userStories' && document.prd.json?.list))
    .map(([name, { type = '', description }]) => ({
      label: name,
      kind: CompletionItemKind.Property,
      documentation: description,
      filterText: `"${name}"`,
      insertTextFormat: InsertTextFormat.Snippet,
      textEdit: {
        range: document.rangeOf(span),
        newText: hasValue ? `"${name}"` : `"${name}": ${EMPTY_VALUES[type] ?? '${1:false}'}`,
      },
    }));
}
