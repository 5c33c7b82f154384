import type { ReaderFinding } from './model';

/** The first unresolved merge conflict, outside the places that `isExample` names. */
export function findConflict(
  text: string,
  isExample: (offset: number) => boolean = () => false,
): ReaderFinding | undefined {
  if (!text.includes('<<<<<<<')) return undefined;
  for (const marker of text.matchAll(/^\uFEFF?<{7}(?: .*)?$/gm)) {
    if (isExample(marker.index)) continue;
    return {
      rule: 'merge-conflict',
      span: { start: marker.index, end: marker.index + marker[0].length },
      message: 'A merge conflict starts here. Keep one side and remove the markers.',
    };
  }
  return undefined;
}
