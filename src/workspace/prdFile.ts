import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { ifPossible, isSystemError, RalphError } from '../base/errors';
import { tryParseJson } from '../base/json';
import { kebabCase } from '../base/text';
import { MAX_BYTES, TOO_BIG } from '../prd/limits';
import { emptyPrd, type ListChoices, type Prd } from '../prd/model';
import { formatOf, parsePrd } from '../prd/parse';
import { decode, NOT_UTF8, isDecoded } from './encoding';
import { readText } from './files';
import { isNamedLikePrd } from './locations';

export interface PrdFile {
  /** Absolute. */
  path: string;
  prd: Prd;
}

const CAUSES: Record<string, string> = {
  EISDIR: 'is a folder. Name the PRD in it.',
  EACCES: 'cannot be read. Check its permissions.',
};

export function readPrdBytes(path: string): Buffer {
  try {
    if (statSync(path).size <= MAX_BYTES) return readFileSync(path);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const { code = 'unknown error' } = error;
    if (code === 'ENOENT') throw new RalphError(`${basename(path)} does not exist.`, { code: 'prd-missing' });
    throw new RalphError(`${basename(path)} ${CAUSES[code] ?? `cannot be read (${code}).`}`);
  }
  throw new RalphError(`${basename(path)}: ${TOO_BIG}`, { code: 'prd-too-large' });
}

export function prdFrom(path: string, content: Buffer | string, { tag, optional }: ListChoices = {}): Prd {
  const text = typeof content === 'string' ? content : decode(content);
  const name = path.replaceAll('\\', '/');
  const options = isNamedLikePrd(name) ? {} : { path: name, tag: tag ?? currentTagOf(path), optional };
  if (typeof content === 'string' || isDecoded(content, text))
    return parsePrd(text, formatOf(path, text), options);
  // It is still a PRD, whose one problem says what to do.
  const legible = text.replaceAll('\0', '');
  const finding = { rule: 'encoding', span: { start: 0, end: 1 }, message: `This file ${NOT_UTF8}` } as const;
  return { ...emptyPrd(legible, formatOf(path, legible)), options, findings: [finding] };
}

/** Task Master notes beside its lists which of them is in use. */
function currentTagOf(path: string): string | undefined {
  if (!isAbsolute(path) || !/[\\/]\.taskmaster[\\/]tasks[\\/]/.test(path)) return undefined;
  const state = tryParseJson(readText(join(path, '../../state.json'))?.replace(/^\uFEFF/, '') ?? '') as
    { currentTag?: unknown } | null | undefined;
  return typeof state?.currentTag === 'string' ? state.currentTag : undefined;
}

export function readPrd(path: string, choices?: ListChoices): Prd {
  return prdFrom(path, readPrdBytes(path), choices);
}

/** One that cannot be read gets its message when someone names it. */
export function readPrdIfPossible(path: string, choices?: ListChoices): PrdFile | undefined {
  return ifPossible(() => ({ path, prd: readPrd(path, choices) }));
}

/** A short name for file and branch names: `auth` for `tasks/prd-auth.json`, else from the PRD's title. */
export function featureName({ path, prd }: PrdFile): string {
  const fromFile = basename(path)
    .replace(/\.[^.]+$/, '')
    .replace(/^prd(?:$|[-_. ])|[-_. ]prd$/i, '');
  const folder = basename(dirname(path));
  const fromFolder = /^PRD-\d+$/i.test(folder) ? folder : '';
  // Every feature's list is called "tasks".
  const fromList = prd.workflow && fromFile === 'tasks' ? (prd.options.tag ?? folder) : '';
  return (
    [fromList, fromFile, fromFolder, prd.branch?.value.split('/').at(-1), prd.title]
      .map((name) => kebabCase(name ?? ''))
      .find(Boolean) ?? 'prd'
  );
}
