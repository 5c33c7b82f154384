import { linkStories } from './ids';
import { readJson } from './json/read';
import { LimitError, MAX_BYTES, MAX_STORIES, TOO_BIG, TOO_DEEP, TOO_MANY } from './limits';
import { readMarkdown } from './markdown/read';
import { emptyPrd, type Format, type Prd, type ReadOptions } from './model';
import { WORKFLOWS, workflowAt } from './workflows';
import { ralphy } from './workflows/ralphy';
import { trackerOf } from './workflows/trackers';
import type { Workflow } from './workflows/workflow';

/** The file's name decides where it says `.json`, `.md` or `.yaml`; otherwise the first character does. */
export function formatOf(path: string, text: string): Format {
  const extension = /\.(jsonc?|md|markdown|ya?ml)(?:\.(?:example|sample|template|bak))?$/i.exec(path)?.[1];
  if (extension) return /^json/i.test(extension) ? 'json' : /^y/i.test(extension) ? 'yaml' : 'markdown';
  return /^\s*(?:\{|\[\s*[{\]])/.test(text) ? 'json' : 'markdown';
}

/** Reads any text. It never throws: what it cannot read is in `findings`. */
export function parsePrd(text: string, format: Format, options: ReadOptions = {}): Prd {
  const refused = (rule: 'too-large' | 'state-elsewhere', message: string): Prd => ({
    ...emptyPrd(text, format),
    options,
    findings: [{ rule, span: { start: 0, end: 1 }, message }],
  });
  try {
    if (text.length > MAX_BYTES) throw new LimitError(TOO_BIG);
    const tracker = options.path === undefined ? undefined : trackerOf(options.path, text);
    if (tracker) return refused('state-elsewhere', tracker.message);

    const prd = read(text, format, options);
    if (prd.stories.length > MAX_STORIES) throw new LimitError(TOO_MANY);
    linkStories(prd.stories);
    return prd;
  } catch (error) {
    // Broken JSON can nest deeper for the parser than its brackets say, until the stack overflows.
    if (!(error instanceof LimitError || error instanceof RangeError)) throw error;
    return refused('too-large', error instanceof LimitError ? error.message : TOO_DEEP);
  }
}

function read(text: string, format: Format, options: ReadOptions): Prd {
  const readBy = (workflow: Workflow): Prd => {
    const prd = workflow.read(text, options);
    return { ...prd, workflow, options: { ...options, tag: prd.options.tag } };
  };
  const { path } = options;
  const located = format === 'yaml' ? ralphy : path !== undefined && workflowAt(path);
  if (located) return readBy(located);

  const prd = format === 'json' ? readJson(text) : readMarkdown(text);
  const alike = path !== undefined && WORKFLOWS.find((workflow) => workflow.resembles?.(prd));
  return alike ? readBy(alike) : { ...prd, options: { path } };
}

/** Reads a changed version of a PRD. */
export function reparse(prd: Prd, text: string): Prd {
  return parsePrd(text, prd.format, prd.options);
}
