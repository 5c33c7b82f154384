/**
 * `convertedFrom` in a JSON PRD: the Markdown's name, and a fingerprint of each thing that it said. With those, a
 * second conversion sees which side has changed what. Each entry of `stories` starts with the IDs that the story
 * has in the JSON, so a rename or a split there carries it along.
 */
import type { Node } from 'jsonc-parser';
import type { ConversionRecord } from '../model';
import { propertiesOf, scalarText, spanOf } from '../json/tree';

export const RECORD_KEY = 'convertedFrom';

export function readRecord(root: Node | undefined): ConversionRecord | undefined {
  const valueOf = (node: Node | undefined, name: string): Node | undefined =>
    propertiesOf(node).find(({ key }) => key === name)?.value;
  const node = valueOf(root, RECORD_KEY);
  const file = scalarText(valueOf(node, 'file'));
  if (!node || !file) return undefined;
  const wordsOf = (text = ''): string[] => text.split(' ').filter(Boolean);
  const entries = (valueOf(node, 'stories')?.children ?? []).map((entry) => {
    const [, lead = '', facts] = /^(.*)\|(.*)$/.exec(scalarText(entry) ?? '') ?? [];
    const ids = Array.from(lead.matchAll(/[^\s,](?:[^,]*[^\s,])?/g), ({ 0: value, index }) => {
      const start = entry.offset + 1 + index;
      return { value, span: { start, end: start + value.length } };
    });
    return { ids, facts: wordsOf(facts) };
  });
  return {
    span: spanOf(node),
    file,
    facts: wordsOf(scalarText(valueOf(node, 'plan'))),
    stories: entries.map(({ ids, facts }) => ({ ids: ids.map(({ value }) => value), facts })),
    ids: entries.flatMap(({ ids }) => ids),
  };
}

export function recordValue({
  file,
  facts,
  stories,
}: Pick<ConversionRecord, 'file' | 'facts' | 'stories'>): object {
  return {
    file,
    plan: facts.join(' '),
    stories: stories.map((story) => `${story.ids.join(', ')} | ${story.facts.join(' ')}`),
  };
}
