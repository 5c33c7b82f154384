import { linkStories } from './ids';
import { readJson } from './json/read';
import { LimitError, MAX_BYTES, MAX_STORIES, TOO_BIG, TOO_DEEP, TOO_MANY } from './limits';
import { readMarkdown } from './markdown/read';
import { emptyPrd, type Format, type Prd } from './model';

/** The file's name decides where it says `.json` or `.md`; otherwise the first character does. */
export function formatOf(path: string, text: string): Format {
  const extension = /\.(jsonc?|md|markdown)(?:\.(?:example|sample|template|bak))?$/i.exec(path)?.[1];
  if (extension) return /^json/i.test(extension) ? 'json' : 'markdown';
  return /^\s*(?:\{|\[\s*[{\]])/.test(text) ? 'json' : 'markdown';
}

/** Reads any text. It never throws: what it cannot read is in `findings`. */
export function parsePrd(text: string, format: Format): Prd {
  try {
    if (text.length > MAX_BYTES) throw new LimitError(TOO_BIG);
    const prd = format === 'json' ? readJson(text) : readMarkdown(text);
    if (prd.stories.length > MAX_STORIES) throw new LimitError(TOO_MANY);
    linkStories(prd.stories);
    return prd;
  } catch (error) {
    // Broken JSON can nest deeper for the parser than its brackets say, until the stack overflows.
    if (!(error instanceof LimitError || error instanceof RangeError)) throw error;
    const message = error instanceof LimitError ? error.message : TOO_DEEP;
    const refused = emptyPrd(text, format === 'json' ? 'json' : 'checkbox-md');
    refused.findings.push({ rule: 'too-large', span: { start: 0, end: 1 }, message });
    return refused;
  }
}

/** Reads a changed version of a PRD. */
export function reparse(prd: Prd, text: string): Prd {
  return parsePrd(text, prd.dialect === 'json' ? 'json' : 'markdown');
}
