/** What a PRD says outside its stories: goals, requirements, notes, and the text that introduces a group of stories. */
import { getNodeValue, type Node } from 'jsonc-parser';
import { propertiesOf } from './json/tree';
import { readSections, sectionName } from './markdown/headings';
import { readLines } from './markdown/lines';
import type { Prd, Span, Story } from './model';

export interface SharedSection {
  /** Empty for the text above the first heading. */
  name: string;
  /** With its heading. */
  text: string;
  /** All that stands under it, stories and inner sections included. */
  span: Span;
  /** It has nothing but its heading. */
  isEmpty: boolean;
}

/** In the order of the file. A tick changes none of them. */
export function sharedSections(prd: Prd): SharedSection[] {
  if (!prd.json) return prd.format === 'yaml' ? [] : markdownSections(prd);
  // Task Master's other tags are other plans.
  return jsonSections(prd, (prd.options.tag !== undefined && prd.json.list?.parent?.parent) || prd.json.root);
}

/** The sections that a story stands in, outermost first. */
export function sectionsAround(sections: readonly SharedSection[], story: Story): SharedSection[] {
  return sections.filter(
    ({ span, name }) =>
      name && story.span.end > 0 && span.start <= story.span.start && story.span.start < span.end,
  );
}

function markdownSections({ text, stories }: Prd): SharedSection[] {
  const all = readLines(text).lines;
  let next = 0;
  const lines = all.filter(({ start }) => {
    while ((stories[next]?.span.end ?? Infinity) <= start) next++;
    return start < (stories[next]?.span.start ?? Infinity);
  });
  const headings = readSections(lines);
  const textOf = (from: number, to: number | undefined): string =>
    lines
      .slice(from, to)
      .map((line) => line.text)
      .join('\n')
      .replace(/^\uFEFF|^[ \t]*(?:-{3,}|\*{3,})[ \t]*$(?<=\n\n.*)/gm, '')
      .replace(/\n{3,}/g, '\n\n')
      .trim();
  const top = textOf(0, headings[0]?.index);
  return [
    ...(top ? [{ name: '', text: top, span: { start: 0, end: 0 }, isEmpty: false }] : []),
    ...headings.map((section, number) => ({
      name: sectionName(section),
      text: textOf(section.index, headings[number + 1]?.index),
      span: { start: section.line.start, end: lines[section.end]?.start ?? text.length },
      isEmpty: textOf(section.index + 1, headings[number + 1]?.index) === '',
    })),
  ];
}

// These steer Ralph, or change with each story.
const NOT_SHARED = /^(?:\$schema|branch_?name|convertedFrom|(?:last_?)?updated(?:_?at)?)$/i;

function jsonSections(prd: Prd, root: Node): SharedSection[] {
  const stories = new Set(prd.stories.flatMap(({ source }) => (source.kind === 'json' ? source.node : [])));
  const holders = new Set<Node>();
  for (const story of stories)
    for (let node = story.parent; node && !holders.has(node); node = node.parent) holders.add(node);

  const sectionsOf = (node: Node, name: string): SharedSection[] => {
    const span = { start: node.offset, end: node.offset + node.length };
    if (stories.has(node)) return [];
    if (node.type === 'array')
      return (node.children ?? []).flatMap((child, index) =>
        holders.has(child) ? sectionsOf(child, `${name} ${index + 1}`) : [],
      );
    const properties = propertiesOf(node).filter(
      ({ key, value }) => !NOT_SHARED.test(key) && !stories.has(value),
    );
    const own = properties
      .filter(({ value }) => !holders.has(value))
      .map(({ key, value }) => ({ key, text: `${key}: ${printed(getNodeValue(value))}` }));
    const sections =
      node === root
        ? own.map(({ key, text }) => ({ name: key, text, span: { start: 0, end: 0 }, isEmpty: false }))
        : [
            {
              name,
              text: [`## ${name}`, ...own.map(({ text }) => text)].join('\n'),
              span,
              isEmpty: own.length === 0,
            },
          ];
    return [
      ...sections,
      ...properties
        .filter(({ value }) => holders.has(value))
        .flatMap(({ key, value }) => sectionsOf(value, key)),
    ];
  };
  return sectionsOf(root, 'Stories');
}

function printed(value: unknown): string {
  if (typeof value === 'string') return value;
  return Array.isArray(value)
    ? value.map((item) => `\n- ${typeof item === 'string' ? item : JSON.stringify(item)}`).join('')
    : JSON.stringify(value, null, 1);
}
