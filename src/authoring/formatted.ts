import type { Prd, TextEdit } from '../prd/model';
import { parsePrd } from '../prd/parse';
import { applyEdits, lineEnding } from '../prd/text';
import { draftOf } from '../prd/write';
import { formatMarkdown } from '../workspace/formatMarkdown';

/** The first edit's text as the project's format check would want it, unless Ralph would then read it differently. */
export async function formatted(prd: Prd, edits: TextEdit[]): Promise<TextEdit[]> {
  const [first, ...others] = edits;
  if (!first || prd.dialect === 'json' || prd.stories.some(({ source }) => source.kind === 'task'))
    return edits;
  const text = (await formatMarkdown(first.text.trim())).trim().replaceAll('\n', lineEnding(prd.text));
  const tidy = [{ ...first, text: first.text.replace(first.text.trim(), () => text) }, ...others];
  const meaningOf = (each: TextEdit[]): string => {
    const { stories, checks, branch, sourceDesignDoc } = parsePrd(applyEdits(prd.text, each), 'markdown');
    const fields = stories.map((story) => ({
      ...draftOf(story),
      title: '',
      description: '',
      criteria: story.criteria.length,
      done: story.done,
    }));
    return JSON.stringify([fields, checks, branch?.value, sourceDesignDoc?.value]);
  };
  return meaningOf(tidy) === meaningOf(edits) ? tidy : edits;
}
