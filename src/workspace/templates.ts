/** A project's own prompts and hooks. A run reads them once, so an agent cannot change them under it. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../base/errors';
import { readDocument } from './files';
import type { Project } from './project';

export interface ProjectTemplates {
  /** By name in lower case, without the extension. */
  prompts: Map<string, string>;
  hooks: Map<string, string>;
}

function textsIn(folder: string, extension: string): Map<string, string> {
  const entries = unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  const files = entries.filter(
    (entry) => !entry.isDirectory() && entry.name.toLowerCase().endsWith(extension),
  );
  return new Map(
    files.map(({ name }) => [
      name.toLowerCase().slice(0, -extension.length),
      (readDocument(join(folder, name)) ?? '').replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'),
    ]),
  );
}

export function readTemplates({ ralphDir }: Project): ProjectTemplates {
  return {
    prompts: textsIn(join(ralphDir, 'prompts'), '.md'),
    hooks: textsIn(join(ralphDir, 'hooks'), '.sh'),
  };
}

/** Fills `{{NAME}}` in one pass, so that a value which holds a placeholder stays text. */
export function fillPlaceholders(template: string, values: Record<string, string | (() => string)>): string {
  return template.replace(
    /(\n\n)?(\{\{ ?([A-Z_]+) ?\}\})(?=(\n|$)?)/g,
    (_, gap = '', placeholder: string, name: string, lineEnd?: string) => {
      const value = values[name] ?? placeholder;
      const text = typeof value === 'string' ? value : value();
      // A paragraph that is empty leaves no gap.
      return text === '' && lineEnd !== undefined ? '' : `${gap as string}${text}`;
    },
  );
}

/** A project's own template gains, at its end, each of these placeholders that it lacks. */
export function withPlaceholders(template: string, names: readonly string[]): string {
  const missing = names.filter((name) => !new RegExp(`\\{\\{ ?${name} ?\\}\\}`).test(template));
  return [template, ...missing.map((name) => `{{${name}}}`)].join('\n\n');
}
