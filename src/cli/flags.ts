/** The flags that several commands share. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { nextTime } from '../base/time';
import { AGENT_NAMES } from '../workspace/agentNames';
import type { AgentName } from '../workspace/configSchema';
import type { Overrides } from '../workspace/overrides';
import type { PrdFlag } from './choosePrd';

const SAME_AS_CONFIG = [
  'agent',
  'agentCommand',
  'acpCommand',
  'sandbox',
  'model',
  'baseline',
  'proof',
  'maxAttempts',
  'maxIterations',
  'maxMinutes',
  'onFailure',
  'review',
  'isolation',
  'parallel',
  'permissions',
  'batch',
  'tag',
  'optional',
] as const;

export interface AgentFlags
  extends PrdFlag, Pick<Overrides, 'agent' | 'agentCommand' | 'acpCommand' | 'model'> {
  agentArg?: string[];
  timeout?: number;
  yes?: boolean;
}

export interface RunFlags extends AgentFlags, Pick<Overrides, (typeof SAME_AS_CONFIG)[number]> {
  check?: string[];
  maxCost?: number;
  commit?: boolean;
  json?: boolean;
  all?: boolean;
  afresh?: boolean;
  story?: string;
  task?: string;
  fallback?: AgentName[];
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

function agentNames(text: string, earlier: AgentName[] = []): AgentName[] {
  const name = AGENT_NAMES.find((each) => each === text);
  if (!name) throw new InvalidArgumentError(`Allowed choices are ${AGENT_NAMES.join(', ')}.`);
  return [...earlier, name];
}

function startTime(text: string): number {
  const time = nextTime(text, new Date());
  if (time === undefined)
    throw new InvalidArgumentError(
      'It must be a time such as 23:00 or 11pm, or a later date such as 2030-01-31T23:00.',
    );
  return time;
}

function oneOf(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

export function withPrdFlag(command: Command): Command {
  return command.option('--prd <prd>', 'a PRD: a path, or N for .ralph/PRD-N/prd.md');
}

export function withListFlags(command: Command): Command {
  return command
    .option('--tag <name>', "one of Task Master's lists, instead of the current one", nonEmpty)
    .option('--optional', 'count the tasks that a list marks as optional too');
}

export function withCheckFlag(command: Command): Command {
  return command.option('--check <command>', 'a command that must pass; can be repeated', repeatable);
}

export function withAgentFlags(command: Command): Command {
  return withAgentChoice(withPrdFlag(command));
}

function withAgentChoice(command: Command): Command {
  return command
    .addOption(oneOf('--agent <name>', 'the agent CLI', AGENT_NAMES))
    .option('--agent-command <command>', 'a shell command to use as the agent', nonEmpty)
    .option('--acp-command <command>', 'a command that starts an agent which speaks ACP', nonEmpty)
    .option('--sandbox', 'confine the agent, the checks and the hooks')
    .option('--no-sandbox', 'turn the sandbox off for this run')
    .option('--agent-arg <argument>', 'one more argument for the agent; can be repeated', repeatable)
    .option('--model <model>', 'the model to ask the agent for', nonEmpty)
    .option('--timeout <seconds>', 'how long the agent may take each time', positiveNumber)
    .option('-y, --yes', 'apply plans and resume interrupted work without asking');
}

export function withRunFlags(command: Command): Command {
  return withRefineFlags(command)
    .option('--story <id>', 'run only this story')
    .option('--task <text>', 'plan this as a new PRD, and run it', nonEmpty)
    .option('--all', 'every PRD that has stories left, each on its own branch')
    .option('--afresh', 'build a PRD again, and keep its unmerged branch as <branch>-earlier');
}

/** A run's flags, without those that choose its stories. */
export function withRefineFlags(command: Command): Command {
  return withRunSettings(withListFlags(withCheckFlag(withAgentFlags(command))));
}

/** A resumed run keeps its stories, but these may change. */
export function withResumeFlags(command: Command): Command {
  return withRunSettings(withCheckFlag(withAgentChoice(command)));
}

function withRunSettings(command: Command): Command {
  return command
    .option('--detach', 'run in the background, also after this terminal has closed')
    .option('--at <time>', 'start at this time, such as 23:00', startTime)
    .addOption(
      oneOf('--baseline <policy>', 'what to do about a check that fails already', [
        'stop',
        'require',
        'ignore',
      ]),
    )
    .addOption(
      oneOf('--proof <policy>', 'whether a test has to prove each story', ['off', 'report', 'require']),
    )
    .option(
      '--fallback <name>',
      'an agent that takes over at a limit or an outage; can be repeated',
      agentNames,
    )
    .option('--max-attempts <n>', 'the maximum number of attempts at each story', wholeNumber)
    .option('--max-iterations <n>', 'the maximum number of attempts in this run', wholeNumber)
    .option('--max-cost <usd>', 'the cost limit for this run, in US dollars', positiveNumber)
    .option('--max-minutes <n>', 'start no attempt after this long', positiveNumber)
    .addOption(
      oneOf('--on-failure <policy>', 'whether to continue after a failed story', ['continue', 'stop']),
    )
    .addOption(oneOf('--review <what>', 'what a second agent reviews', ['off', 'story', 'final', 'both']))
    .addOption(oneOf('--isolation <where>', 'where each story is built', ['none', 'branch', 'worktree']))
    .option('--parallel <n>', 'how many stories, or PRDs, run at once', wholeNumber)
    .addOption(
      oneOf('--batch <what>', 'build all the tasks of a phase or group in one attempt', ['section', 'off']),
    )
    .option('--no-commit', 'tick stories, but commit nothing')
    .addOption(oneOf('--permissions <mode>', 'what the agent may do', ['workspace', 'full']))
    .option('--json', "print the run's events as JSON, one per line");
}

export function overridesOf(flags: RunFlags): Overrides {
  return {
    ...Object.fromEntries(SAME_AS_CONFIG.map((name) => [name, flags[name]])),
    agentArgs: flags.agentArg,
    fallback: flags.fallback?.map((agent) => ({ agent })),
    checks: flags.check,
    timeoutSeconds: flags.timeout,
    maxCostUsd: flags.maxCost,
    // Commander makes this true when --no-commit is absent, which must not beat the config.
    commit: flags.commit === false ? false : undefined,
  };
}
