import { readFileSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ifPossible, isSystemError, RalphError } from '../base/errors';
import { kebabCase } from '../base/text';
import { MAX_BYTES, TOO_BIG } from '../prd/limits';
import type { Prd } from '../prd/model';
import { formatOf, parsePrd } from '../prd/parse';
import { decode } from './encoding';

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

export function prdFrom(path: string, content: Buffer | string): Prd {
  const text = typeof content === 'string' ? content : decode(content);
  return parsePrd(text, formatOf(path, text));
}

export function readPrd(path: string): Prd {
  return prdFrom(path, readPrdBytes(path));
}

/** One that cannot be read gets its message when someone names it. */
export function readPrdIfPossible(path: string): PrdFile | undefined {
  return ifPossible(() => ({ path, prd: readPrd(path) }));
}

/** A short name for file and branch names: `auth` for `tasks/prd-auth.json`, else from the PRD's title. */
export function featureName({ path, prd }: PrdFile): string {
  const fromFile = basename(path)
    .replace(/\.[^.]+$/, '')
    .replace(/^prd(?:$|[-_. ])|[-_. ]prd$/i, '');
  const folder = basename(dirname(path));
  const fromFolder = /^PRD-\d+$/i.test(folder) ? folder : '';
  return (
    [fromFile, fromFolder, prd.branch?.value.split('/').at(-1), prd.title]
      .map((name) => kebabCase(name ?? ''))
      .find(Boolean) ?? 'prd'
  );
}
