import { closest, distance } from 'fastest-levenshtein';
import { applyEdits, getNodeValue, modify } from 'jsonc-parser';
import { join } from 'node:path';
import * as z from 'zod';
import { isSystemError, RalphError } from '../base/errors';
import type { Problem } from '../base/problem';
import { withShortListsInline } from '../prd/json/edit';
import { parseJson } from '../prd/json/tree';
import { plainSpaces, positionFinder } from '../prd/text';
import { bareWord, booleanOf } from '../prd/vocabulary';
import { type Config, configSchema, sandboxOptions } from './configSchema';
import { readBytes, readText, relativePath, writeText } from './files';
import type { Project } from './project';
import { decodeDocument } from './encoding';

function configPath(project: Project): string {
  return join(project.ralphDir, 'config.json');
}

/** The config with its defaults filled in. Throws a `RalphError` that names every fault. */
export function readConfig(project: Project): Config {
  const path = configPath(project);
  try {
    return parseConfig(decodeDocument(readBytes(path) ?? Buffer.of(), 'It'));
  } catch (error) {
    if (!(error instanceof RalphError || isSystemError(error))) throw error;
    throw new RalphError(
      `${relativePath(project.root, path)}: ${error.message}`,
      ...(error instanceof RalphError ? error.problems : []),
    );
  }
}

/** Every other key, and every comment, stays. */
export function writeSetting(project: Project, path: [keyof Config, ...string[]], value: unknown): void {
  const text = readText(configPath(project)) ?? '{}\n';
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  const changed = applyEdits(text, modify(text, path, value, { formattingOptions }));
  writeText(
    configPath(project),
    withShortListsInline(text) === text ? withShortListsInline(changed) : changed,
  );
}

export function parseConfig(text: string): Config {
  const { root, problem } = parseJson(text);
  if (problem)
    throw new RalphError(`line ${positionFinder(text)(problem.span.start).line}: ${problem.message}`);
  const result = configSchema.safeParse(asMeant(root ? getNodeValue(root) : {}, configSchema));
  if (result.success) return result.data;
  const { issues } = result.error;
  const setsPermissions = issues.some(
    (issue) => issue.code === 'unrecognized_keys' && issue.keys.includes('permissions'),
  );
  const problems: Problem[] = setsPermissions ? [{ code: 'permissions-in-config' }] : [];
  throw new RalphError(issues.flatMap(explain).join(' '), ...problems);
}

/** Reads what the user plainly meant: any letter case, "3" for 3, one command for a list, null for unset. */
function asMeant(value: unknown, schema: z.core.$ZodType): unknown {
  if (value === null) return undefined;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return asMeant(value, schema.unwrap());
  }
  if (schema instanceof z.ZodUnion) {
    const meanings = schema.options.map((option) => [option, asMeant(value, option)] as const);
    return (meanings.find(([option, meant]) => z.safeParse(option, meant).success) ?? meanings.at(-1))?.[1];
  }
  if (schema instanceof z.ZodArray && schema.element instanceof z.ZodObject)
    return [value]
      .flat()
      .map((item) => asMeant(typeof item === 'string' ? { agent: item } : item, schema.element));
  if (schema instanceof z.ZodObject && typeof value === 'object' && !Array.isArray(value)) {
    const shape = schema.shape as Record<string, z.ZodType>;
    const entries = Object.entries(value).map(([key, inner]): [string, unknown] => {
      const name = Object.keys(shape).find((known) => bareWord(known) === bareWord(key)) ?? key;
      return [name, Object.hasOwn(shape, name) ? asMeant(inner, shape[name] ?? z.unknown()) : inner];
    });
    return Object.fromEntries(entries);
  }
  if (typeof value !== 'string') return value;
  const text = plainSpaces(value).trim();
  if (text === '') return undefined;
  if (schema instanceof z.core.$ZodEnum) return text.toLowerCase();
  if (schema instanceof z.core.$ZodArray) return [text];
  if (schema instanceof z.core.$ZodBoolean) return booleanOf(text) ?? text;
  return schema instanceof z.core.$ZodNumber && /^\d+(?:\.\d+)?$/.test(text) ? Number(text) : text;
}

function keysAt(path: string): string[] {
  const { rules, reviewer, worktree } = configSchema.shape;
  if (path === 'sandbox') return Object.keys(sandboxOptions.shape);
  const nested = Object.entries({ rules, reviewer, worktree, fallback: reviewer }).find(
    ([name]) => name === path.split('.')[0],
  )?.[1];
  return Object.keys((nested?.unwrap() ?? configSchema).shape);
}

function explain(issue: z.core.$ZodIssue): string[] {
  const path = issue.path.join('.');
  if (issue.code === 'invalid_union')
    return (issue.errors.at(-1) ?? []).flatMap((inner) =>
      explain({ ...inner, path: [...issue.path, ...inner.path] }),
    );
  if (issue.code !== 'unrecognized_keys') {
    return [
      `${path ? `"${path}"` : 'The config'} is not valid: ${issue.message.replace(/^Invalid \w+: /, '')}.`,
    ];
  }
  return issue.keys.map((key) => {
    if (key === 'permissions') {
      return '"permissions" cannot be set by a file in the repository. Remove it: only your own settings can raise them.';
    }
    const nearest = closest(key, keysAt(path));
    const hint = distance(key, nearest) <= 3 ? `Did you mean "${nearest}"?` : 'Remove it.';
    return `"${path ? `${path}.` : ''}${key}" is not a setting. ${hint}`;
  });
}
