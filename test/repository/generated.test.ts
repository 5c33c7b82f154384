/** Files that are made from the code. `npm test -- generated --update` writes them anew. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { createProgram } from '../../src/cli/program';
import { prdSchema } from '../../src/prd/json/schema';
import { RULES } from '../../src/prd/rules';
import { configSchema } from '../../src/workspace/configSchema';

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
    '../../schemas/config.schema.json',
  );
  await expect(printed(schemaOf(prdSchema))).toMatchFileSnapshot('../../schemas/prd.schema.json');
  await expect(printed({ ...hintsOf(schemaOf(prdSchema)), ...lenient })).toMatchFileSnapshot(
    '../../schemas/prd-hints.schema.json',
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

const table = (header: string[], rows: unknown[][]) =>
  [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => String(cell ?? '').replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
const code = (value: unknown) =>
  value === undefined ? '' : `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``;
const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Rewrites the table under each `<!-- generated: name -->` of a page. */
async function expectTables(path: string, tables: Record<string, string>) {
  const page = readFileSync(path, 'utf8').replace(
    /(<!-- generated: (\w+) -->\n)(?:\n(?:\|.*\n)+)?/g,
    (_, mark, name) => `${mark}\n${tables[name]}\n`,
  );
  await expect(await format(page, { ...(await resolveConfig(path)), filepath: path })).toMatchFileSnapshot(
    `../../${path}`,
  );
}

test('the tables of docs/cli.md are those of the command', async () => {
  const { commands } = createProgram();
  const shared = commands.find((command) => command.name() === 'run')!.options;
  const ownFlags = ({ options }: (typeof commands)[number]) => {
    const flags = options.filter(({ hidden, long }) => !hidden && long !== '--prd');
    const groups = {
      '--afresh': "A run's flags",
      '--max-attempts': "A run's flags, except those that select stories",
      '--agent': 'The agent flags',
    };
    const group = Object.entries(groups).find(([flag]) => flags.some(({ long }) => long === flag))?.[1];
    const own = flags.filter(
      ({ description }) => !group || !shared.some((each) => each.description === description),
    );
    return [group, ...own.map(({ flags: name, description }) => `${code(name)}: ${description}`)]
      .filter(Boolean)
      .join('; ');
  };
  await expectTables('docs/cli.md', {
    commands: table(
      ['Command', 'Does', 'Flags'],
      commands.map((command) => [
        code(`${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim()),
        sentence(command.description()),
        ownFlags(command),
      ]),
    ),
    flags: table(
      ['Flag', 'Meaning'],
      shared.map(({ flags, description, argChoices }) => [
        code(flags),
        sentence(description) + (argChoices ? `: ${argChoices.map(code).join(', ')}` : ''),
      ]),
    ),
  });
});

test('the tables of docs/config.md are those of the schema and the manifest', async () => {
  type Described = { default?: unknown; enum?: string[]; description?: string; markdownDescription?: string };
  const rows = (properties: object) =>
    Object.entries<Described>(properties as Record<string, Described>)
      .filter(([key]) => key !== '$schema')
      .map(([key, each]) => [
        code(key),
        code(each.default),
        `${each.description ?? each.markdownDescription}${each.enum ? ` One of ${each.enum.map(code).join(', ')}.` : ''}`,
      ]);
  const { contributes } = JSON.parse(readFileSync('package.json', 'utf8'));
  await expectTables('docs/config.md', {
    config: table(['Key', 'Default', 'Meaning'], rows(schemaOf(configSchema).properties!)),
    settings: table(['Setting', 'Default', 'Meaning'], rows(contributes.configuration.properties)),
    commands: table(
      ['Command', 'ID'],
      contributes.commands.map(({ title, command }: Record<string, string>) => [title, code(command)]),
    ),
  });
});
