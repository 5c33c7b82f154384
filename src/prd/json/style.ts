/** How a JSON PRD spells things, so that what Ralph adds looks like the rest. */
import type { JsonSource, Prd, StoryField } from '../model';
import { statusOf } from '../vocabulary';
import { scalarText } from './tree';

function sourcesOf(prd: Prd): JsonSource[] {
  return prd.stories.flatMap(({ source }) => (source.kind === 'json' ? source : []));
}

/** The key that this file uses for a field. */
export function keyFor(prd: Prd, field: StoryField): string | undefined {
  return sourcesOf(prd).find(({ fields }) => fields[field])?.fields[field]?.key;
}

export function usedStatus(prd: Prd, done: boolean): string | undefined {
  return sourcesOf(prd)
    .map(({ fields }) => scalarText(fields.status?.value))
    .find(
      (word) =>
        word && statusOf(word) === (done ? 'done' : 'open') && !/progress|fail|block|review/i.test(word),
    );
}

/** An ID as this file writes it: as a number where its IDs are numbers. */
export function idValue(prd: Prd, id: string): string | number {
  const isNumeric = sourcesOf(prd).some(({ fields }) => fields.id?.value.type === 'number');
  return isNumeric && /^[1-9]\d*$/.test(id) ? Number(id) : id;
}
