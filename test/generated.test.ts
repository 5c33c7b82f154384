/** Files that are made from the code. `npm test -- generated --update` writes them anew. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { prdSchema } from '../src/prd/json/schema';
import { RULES } from '../src/prd/rules';
import { configSchema } from '../src/workspace/configSchema';

const schemaOf = (schema: z.ZodType) => z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
const printed = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** Descriptions alone: the language server marks faults and completes fields, and nothing may do so twice. */
function hintsOf({ description, properties, items }: z.core.JSONSchema.JSONSchema): object {
  const hints = Object.entries(properties ?? {}).map(([key, value]) => [
    key,
    { ...hintsOf(value as object), doNotSuggest: true },
  ]);
  return {
    description,
    properties: properties && Object.fromEntries(hints),
    items: items && hintsOf(items as object),
  };
}

test('the JSON schemas are those of the code', async () => {
  const lenient = { allowComments: true, allowTrailingCommas: true };
  await expect(printed({ ...schemaOf(configSchema), ...lenient })).toMatchFileSnapshot(
    '../schemas/config.schema.json',
  );
  await expect(printed(schemaOf(prdSchema))).toMatchFileSnapshot('../schemas/prd.schema.json');
  await expect(printed({ ...hintsOf(schemaOf(prdSchema)), ...lenient })).toMatchFileSnapshot(
    '../schemas/prd-hints.schema.json',
  );
});

test('docs/rules.md has an entry for each rule, with its level', () => {
  const entries = [...readFileSync('docs/rules.md', 'utf8').matchAll(/^### (\S+)\n\n(\w+)/gm)];
  const levels = { error: 'Error', warning: 'Warning', info: 'Advice' };
  expect(Object.fromEntries(entries.map(([, name, level]) => [name, level]))).toEqual(
    Object.fromEntries(RULES.map(({ name, severity }) => [name, levels[severity]])),
  );
});

test('the grammar scopes story headings and nothing else', () => {
  const args = [
    'node_modules/.bin/vscode-tmgrammar-test',
    '--config',
    'test/grammar/package.json',
    'test/grammar/headings.md',
  ];
  expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toContain('run successfuly');
});
