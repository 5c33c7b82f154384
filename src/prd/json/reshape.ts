/** The edits with which authoring reshapes a JSON story. */
import { getNodeValue } from 'jsonc-parser';
import type { JsonSource, Prd, Span, StoryDraft, TextEdit } from '../model';
import { contains } from '../text';
import { addProperty, printLike, replaceValue } from './edit';
import { storyKeyMeaning } from './keys';
import { idValue } from './style';
import { propertiesOf, scalarText, spanOf } from './tree';
import { storyObject } from './write';

/** Each part keeps the story's notes, its spec and the keys that Ralph does not know. */
export function jsonReplaceEdit(prd: Prd, { node }: JsonSource, drafts: StoryDraft[]): TextEdit {
  const carried = propertiesOf(node).filter(({ key }) =>
    ['notes', 'spec'].includes(storyKeyMeaning(key)?.field ?? 'notes'),
  );
  const extras = Object.fromEntries(
    carried.map(({ key, value }): [string, unknown] => [key, getNodeValue(value)]),
  );
  const objects = drafts.map((draft) => ({ ...storyObject(prd, draft), ...extras }));
  if (node.parent?.type !== 'property')
    return { span: spanOf(node), text: printLike(prd.text, node, objects) };
  const entries = drafts.map(({ id }, index) => `${JSON.stringify(id)}: ${JSON.stringify(objects[index])}`);
  return { span: spanOf(node.parent), text: entries.join(', ') };
}

/** `span` is one ID: an item of a list, a lone value, or a part of a string such as "US-1, US-2". */
export function jsonRedirectEdit(prd: Prd, { fields }: JsonSource, span: Span, ids: string[]): TextEdit {
  const list = fields.dependsOn?.value;
  const item =
    list?.type === 'array' ? list.children?.find((child) => contains(spanOf(child), span.start)) : list;
  if (!item || scalarText(item)?.includes(',')) return { span, text: ids.join(', ') };
  const values = ids.map((id) => JSON.stringify(idValue(prd, id))).join(', ');
  return { span: spanOf(item), text: item === list && ids.length > 1 ? `[${values}]` : values };
}

export function jsonSpecFileEdit({ text }: Prd, { node, fields }: JsonSource, path: string): TextEdit {
  return fields.specFile
    ? replaceValue(fields.specFile.value, path)
    : addProperty(text, node, 'specFile', path);
}
