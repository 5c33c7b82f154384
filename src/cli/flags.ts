/** The flags that several commands share. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { nextTime } from '../base/time';
import { AGENT_NAMES } from '../workspace/agentNames';
import { OPTION_NAMES, type OptionName, type Overrides, RUN_OPTIONS } from '../workspace/runOptions';
import type { PrdFlag } from './choosePrd';

const AGENT_OPTIONS: OptionName[] = [
  'agent',
  'agentCommand',
  'acpCommand',
  'agentArgs',
  'model',
  'timeoutSeconds',
  'sandbox',
];
const LIST_OPTIONS: OptionName[] = ['tag', 'optional'];

/** Commander also puts each run option here, under its flag's name. `overridesOf` reads those. */
export interface AgentFlags extends PrdFlag {
  yes?: boolean;
}

export interface RunFlags extends AgentFlags {
  json?: boolean;
  all?: boolean;
  afresh?: boolean;
  pr?: boolean;
  story?: string;
  task?: string;
  detach?: boolean;
  at?: number;
}

function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

export function wholeNumber(text: string): number {
  if (!/^0*[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function nonEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

export function repeatable(text: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), nonEmpty(text)];
}

function fallbacks(text: string, earlier: Overrides['fallback'] = []): Overrides['fallback'] {
  const agent = AGENT_NAMES.find((each) => each === text);
  if (!agent) throw new InvalidArgumentError(`Allowed choices are ${AGENT_NAMES.join(', ')}.`);
  return [...earlier, { agent }];
}

function startTime(text: string): number {
  const time = nextTime(text, new Date());
  if (time === undefined)
    throw new InvalidArgumentError(
      'It must be a time such as 23:00 or 11pm, or a later date such as 2030-01-31T23:00.',
    );
  return time;
}

function optionFor(name: OptionName): Option {
  const { schema, flag, about } = RUN_OPTIONS[name];
  const help = about.replace(/\.(?: .*)?$/, '').replace(/^./, (letter) => letter.toLowerCase());
  if (schema.type === 'enum') return new Option(flag, help).choices(Object.keys(schema.def.entries));
  if (schema.type === 'array')
    return new Option(flag, `${help}; can be repeated`).argParser<unknown>((text, earlier) =>
      (name === 'fallback' ? fallbacks : repeatable)(text, earlier as never),
    );
  if (schema.type === 'number')
    return new Option(flag, help).argParser(schema.safeParse(0.5).success ? positiveNumber : wholeNumber);
  return schema.type === 'string'
    ? new Option(flag, help).argParser(nonEmpty)
    : new Option(flag, name === 'commit' ? 'tick stories, but commit nothing' : help);
}

function withOptions(command: Command, names: readonly OptionName[]): Command {
  return names.reduce((each, name) => each.addOption(optionFor(name)), command);
}

export function withPrdFlag(command: Command): Command {
  return command.option('--prd <prd>', 'a PRD: a path, or N for .ralph/PRD-N/prd.md');
}

export function withListFlags(command: Command): Command {
  return withOptions(command, LIST_OPTIONS);
}

export function withCheckFlag(command: Command): Command {
  return withOptions(command, ['checks']);
}

export function withAgentFlags(command: Command): Command {
  return withAgentChoice(withPrdFlag(command));
}

function withAgentChoice(command: Command): Command {
  return withOptions(command, AGENT_OPTIONS)
    .option('--no-sandbox', 'turn the sandbox off for this run')
    .option('-y, --yes', 'apply plans and resume interrupted work without asking');
}

export function withRunFlags(command: Command): Command {
  return withRefineFlags(command)
    .option('--story <id>', 'run only this story')
    .option('--task <text>', 'plan this as a new PRD, and run it', nonEmpty)
    .option('--all', 'every PRD that has stories left, each on its own branch')
    .option('--pr', 'then open a pull request, and follow it until it is merged or closed')
    .option('--afresh', 'build a PRD again, and keep its unmerged branch as <branch>-earlier');
}

/** A run's flags, without those that choose its stories. */
export function withRefineFlags(command: Command): Command {
  return withRunSettings(withListFlags(withAgentFlags(command)));
}

/** A resumed run keeps its stories, but these may change. */
export function withResumeFlags(command: Command): Command {
  return withRunSettings(withAgentChoice(command));
}

function withRunSettings(command: Command): Command {
  return withOptions(
    command,
    OPTION_NAMES.filter((name) => ![...AGENT_OPTIONS, ...LIST_OPTIONS].includes(name)),
  )
    .option('--detach', 'run in the background, also after this terminal has closed')
    .option('--at <time>', 'start at this time, such as 23:00', startTime)
    .option('--json', "print the run's events as JSON, one per line");
}

export function overridesOf(flags: AgentFlags): Overrides {
  const given = OPTION_NAMES.map((name) => [
    name,
    (flags as Record<string, unknown>)[optionFor(name).attributeName()],
  ]);
  const overrides = Object.fromEntries(given) as Overrides;
  // Commander makes this true when --no-commit is absent, which must not beat the config.
  return { ...overrides, commit: overrides.commit === false ? false : undefined };
}
