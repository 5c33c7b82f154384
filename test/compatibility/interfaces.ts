import { readdirSync, readFileSync } from 'node:fs';
import { EXIT_CODES } from '../../src/cli/exitCodes';
import { createProgram } from '../../src/cli/program';
import { RULES } from '../../src/prd/rules';

interface Schema {
  properties?: Record<string, Schema>;
  enum?: string[];
}

const json = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

function keysOf({ properties = {}, enum: values = [] }: Schema, path = ''): string[] {
  const below = Object.entries(properties).filter(([key]) => key !== 'rules');
  return [
    ...values.map((value) => `${path}=${value}`),
    ...below.flatMap(([key, inner]) => [`${path} ${key}`.trim(), ...keysOf(inner, `${path} ${key}`.trim())]),
  ];
}

/** Every name that somebody may have written down, as this version has them. */
export function currentInterfaces(): Record<string, string[]> {
  const { contributes } = json('package.json');
  const flags = createProgram().commands.map((command) => [
    `ralph ${command.name()}`,
    command.options.flatMap(
      ({ long = '', argChoices }) => argChoices?.map((choice) => `${long}=${choice}`) ?? long,
    ),
  ]);
  const placeholders = readdirSync('prompts').map((name) => [
    `prompts/${name}`,
    [...new Set(readFileSync(`prompts/${name}`, 'utf8').match(/\{\{\w+\}\}/g))],
  ]);
  return {
    ...Object.fromEntries([...flags, ...placeholders]),
    exitCodes: Object.entries(EXIT_CODES).map((entry) => entry.join('=')),
    commandIds: contributes.commands.map(({ command }: { command: string }) => command),
    settings: keysOf(contributes.configuration),
    config: keysOf(json('schemas/config.schema.json')),
    rules: RULES.map(({ name }) => name),
  };
}
