/** The edits with which authoring reshapes a JSON story. */
import { applyEdits } from '../text';
import { getNodeValue } from 'jsonc-parser';
import type { JsonSource, Prd, Span, Story, StoryDraft, StoryField, TextEdit } from '../model';
import { contains } from '../text';
import { addProperty, gapBefore, replaceProperty, replaceValue } from './edit';
import { idValue, keyFor } from './style';
import { scalarText, spanOf } from './tree';
import { writeId } from '../ids';
import { criteriaByPart } from '../splitCriteria';

/** Each part is a copy of the story's text, in which only what differs is changed. */
export function jsonSplitEdit(
  prd: Prd,
  story: Story,
  { node, fields }: JsonSource,
  parts: readonly StoryDraft[],
): TextEdit {
  const { text } = prd;
  const whole = node.parent?.type === 'property' ? node.parent : node;
  const span = spanOf(whole);
  const owners = criteriaByPart(story, parts);
  const list = fields.criteria?.value;
  const items =
    list?.type === 'array' && list.children?.length === story.criteria.length ? list.children : undefined;
  const inherited = story.dependsOn.map((each) => each.story?.id ?? each.value);

  const copies = parts.map((part, index) => {
    const set = (field: StoryField, usualKey: string, value: unknown): TextEdit => {
      const property = fields[field];
      return property
        ? replaceProperty(text, property.value, property.key, value)
        : addProperty(text, node, keyFor(prd, field) ?? usualKey, value);
    };
    const description = [!fields.title && part.title, part.description].filter(Boolean).join('\n');
    const criteria = (owners[index] ?? []).map((each): unknown =>
      typeof each === 'string'
        ? each
        : items?.[each]
          ? getNodeValue(items[each])
          : story.criteria[each]?.text,
    );
    const dependsOn = part.dependsOn.map((id) => idValue(prd, id));
    const edits = [
      story.idSpan && writeId(prd, story.idSpan, part.id),
      fields.title && set('title', 'title', part.title),
      description !== story.description && set('description', 'description', description),
      (list ?? criteria.length > 0) && set('criteria', 'acceptanceCriteria', criteria),
      part.dependsOn.join() !== inherited.join() && set('dependsOn', 'dependsOn', dependsOn),
      fields.checks && index < parts.length - 1 && set('checks', 'checks', []),
      part.type && !story.type && set('type', 'type', part.type),
    ].filter((edit) => typeof edit === 'object');
    return applyEdits(text.slice(0, span.end), edits).slice(span.start);
  });
  return { span, text: copies.join(`,${gapBefore(text, whole)}`) };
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
