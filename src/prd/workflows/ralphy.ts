import { isMap, isNode, isScalar, isSeq, parseDocument, type YAMLMap } from 'yaml';
import { findConflict } from '../conflicts';
import { withoutFence } from '../json/tree';
import type { Story } from '../model';
import { blankStory, emptyPrd, type Box, type Prd, type Span } from '../model';
import { plainSpaces } from '../text';
import { booleanOf } from '../vocabulary';
import type { Workflow } from './workflow';

function read(text: string): Prd {
  const prd = emptyPrd(text, 'yaml');
  const document = parseDocument(withoutFence(plainSpaces(text)).replace(/\r(?!\n)/g, '\n'), {
    prettyErrors: false,
  });
  const [error] = document.errors;
  if (error) {
    const [start, end] = error.pos;
    prd.findings.push(
      findConflict(text) ?? {
        rule: 'yaml-syntax',
        span: { start, end },
        message: `This is not valid YAML: ${error.message}.`,
      },
    );
    return prd;
  }

  const list = isMap(document.contents) ? document.get('tasks') : undefined;
  const groups = new Map<Story, unknown>();
  for (const item of isSeq(list) ? list.items : []) {
    if (isMap(item)) groups.set(readTask(item, text), item.get('parallel_group'));
    else {
      const [start = 0, end = 0] = (isNode(item) && item.range) || [];
      prd.findings.push({
        rule: 'field-type',
        span: { start, end },
        message: 'A task should have "title" and "completed".',
      });
    }
  }
  // The tasks of a group run together, from where its first one stands.
  const firsts = new Map<unknown, number>();
  prd.stories = [...groups].map(([story, group], index) => {
    if (group && !firsts.has(group)) firsts.set(group, index);
    return Object.assign(story, {
      stage: firsts.get(group) ?? index,
      section: firsts.has(group) ? `Group ${String(group)}` : undefined,
    });
  });
  if (prd.stories.length === 0) prd.instead = { message: 'no "tasks" list', isNearMiss: false };
  return prd;
}

function readTask(item: YAMLMap, text: string): Story {
  const [start = 0, valueEnd = 0] = item.range ?? [];
  const end = start + text.slice(start, valueEnd).trimEnd().length;
  const spanOf = (key: string): Span | undefined => {
    const range = item.get(key, true)?.range;
    return range ? { start: range[0], end: range[1] } : undefined;
  };
  const textOf = (key: string): string => {
    const node = item.get(key, true);
    return isScalar(node) && node.value !== null ? node.toString().trim() : '';
  };

  const done = booleanOf(textOf('completed')) === true;
  // Without `completed`, the mark is an empty place at the end of the task.
  const place = item.flow ? end - 1 : end;
  const span = spanOf('completed') ?? { start: place, end: place };
  const box: Box = { span, value: text.slice(span.start, span.end), state: done ? 'done' : 'open' };
  const story = blankStory({ start, end }, spanOf('title') ?? { start, end }, {
    kind: 'task',
    box,
    textStart: start,
  });
  return Object.assign(story, { title: textOf('title'), description: textOf('description'), done });
}

export const ralphy: Workflow = { name: 'ralphy', location: /^(?:tasks|prd)\.ya?ml$/i, read };
