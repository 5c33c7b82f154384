/** Small JSON edits that copy the layout around them. jsonc-parser's own reformat the neighbouring lines. */
import type { Node } from 'jsonc-parser';
import type { TextEdit } from '../model';
import { insertAt, lineEnding } from '../text';
import { spanOf } from './tree';

/** The indentation of a node that starts its line. */
function indentOf(text: string, node: Node): string | undefined {
  return /[\r\n]([ \t\u00a0]*)$/.exec(text.slice(Math.max(0, node.offset - 500), node.offset))?.[1];
}

export function indentUnit(text: string): string {
  return /[\r\n]([ \t]+)\S/.exec(text)?.[1] ?? '  ';
}

/** Prints a value for a place whose line is indented by `indent`, or on one line without it. */
export function print(text: string, value: unknown, indent?: string): string {
  if (indent === undefined) return JSON.stringify(value);
  const printed = JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEnding(text) + indent);
  return withShortListsInline(text) === text ? withShortListsInline(printed) : printed;
}

const LIST_OF_SCALARS = /^(.*\[)\r?\n((?:[ \t]+(?:".*"|[\w.-]+),?\r?\n)+)[ \t]*(\],?)/gm;

/** As Prettier writes them: on one line where that fits in 80 columns. */
export function withShortListsInline(json: string): string {
  return json.replace(LIST_OF_SCALARS, (list, opening: string, items: string, closing: string) => {
    const line = `${opening}${items.trim().replace(/\s*\n\s*/g, ' ')}${closing}`;
    return line.length <= 80 ? line : list;
  });
}

/** Prints the value of a property that is indented like `sibling`. */
function printValue(text: string, sibling: Node | undefined, key: string, value: unknown): string {
  const indent = sibling && indentOf(text, sibling);
  if (indent === undefined || typeof value !== 'object') return JSON.stringify(value);
  const lead = `${indent}${JSON.stringify(key)}: `;
  const printed = `${lead}${JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEnding(text) + indent)}`;
  return withShortListsInline(printed).slice(lead.length);
}

export function replaceProperty(text: string, node: Node, key: string, value: unknown): TextEdit {
  return { span: spanOf(node), text: printValue(text, node.parent, key, value) };
}

export function replaceValue(node: Node, value: unknown): TextEdit {
  return { span: spanOf(node), text: JSON.stringify(value) };
}

export function gapBefore(text: string, node: Node): string {
  const indent = indentOf(text, node);
  if (indent !== undefined) return lineEnding(text) + indent;
  return /": /.test(text.slice(node.parent?.offset, node.offset + node.length)) ? ' ' : '';
}

export function addProperty(text: string, object: Node, key: string, value: unknown): TextEdit {
  const last = object.children?.at(-1);
  if (!last) return insertAt(object.offset + 1, `${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  const gap = gapBefore(text, last);
  return insertAt(
    spanOf(last).end,
    `,${gap}${JSON.stringify(key)}:${gap && ' '}${printValue(text, last, key, value)}`,
  );
}

/** Prints values as a run of list items that are laid out like `model`. */
function printLike(text: string, model: Node, values: unknown[]): string {
  const { start, end } = spanOf(model);
  const indent = /[\r\n]/.test(text.slice(start, end)) ? (indentOf(text, model) ?? '') : undefined;
  return values.map((value) => print(text, value, indent)).join(`,${gapBefore(text, model)}`);
}

export function insertAfter(text: string, item: Node, values: unknown[]): TextEdit {
  return insertAt(spanOf(item).end, `,${gapBefore(text, item)}${printLike(text, item, values)}`);
}

export function insertBefore(text: string, item: Node, values: unknown[]): TextEdit {
  return insertAt(item.offset, `${printLike(text, item, values)},${gapBefore(text, item)}`);
}

/** With its comma. */
export function removeItem(item: Node): TextEdit {
  const siblings = item.parent?.children ?? [];
  const [before, after] = [-1, 1].map((step) => siblings[siblings.indexOf(item) + step]);
  const { start, end } = spanOf(item);
  return {
    span: before ? { start: spanOf(before).end, end } : { start, end: after?.offset ?? end },
    text: '',
  };
}

export function appendItems(text: string, list: Node, values: unknown[]): TextEdit {
  const last = list.children?.at(-1);
  if (last) return insertAfter(text, last, values);
  const isNested = values.some((value) => typeof value === 'object');
  const indent = isNested ? (list.parent ? indentOf(text, list.parent) : '') : undefined;
  return insertAt(list.offset + 1, print(text, values, indent).slice(1, -1));
}
