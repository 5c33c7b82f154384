/** Every option of a run, declared once for the flags, the config and the journal. */
import * as z from 'zod/mini';
import { AGENT_NAMES } from './agentNames';

export interface RunOption {
  schema: z.ZodMiniType;
  flag: string;
  /** Its first sentence is the flag's help. */
  about: string;
  default?: unknown;
  /** A later `approve` or `merge` has to repeat it. */
  isRepeated?: boolean;
}

const text = z.string().check(z.trim(), z.minLength(1));
const positive = z.number().check(z.positive());
const whole = z.int().check(z.positive());

export const RUN_OPTIONS = {
  agent: {
    schema: z.enum(AGENT_NAMES),
    flag: '--agent <name>',
    about: 'The agent CLI. By default, the first one found on the PATH.',
  },
  agentCommand: {
    schema: text,
    flag: '--agent-command <command>',
    about: 'A shell command to use as the agent. It gets the prompt on stdin.',
  },
  acpCommand: {
    schema: text,
    flag: '--acp-command <command>',
    about: 'A shell command that starts an agent which speaks the Agent Client Protocol.',
  },
  agentArgs: {
    schema: z.array(z.string()),
    flag: '--agent-arg <argument>',
    about: 'One more argument for the agent.',
  },
  model: {
    schema: text,
    flag: '--model <model>',
    about: "The model to ask the agent for. By default, the agent's own.",
  },
  timeoutSeconds: {
    schema: positive,
    flag: '--timeout <seconds>',
    about: 'How long the agent may run each time.',
    default: 1800,
  },
  sandbox: {
    schema: z.boolean(),
    flag: '--sandbox',
    about: 'Use the full sandbox, which confines the network and the hooks too.',
    isRepeated: true,
  },
  permissions: {
    schema: z.enum(['workspace', 'full']),
    flag: '--permissions <mode>',
    about: 'What the agent may do.',
  },
  fallback: {
    schema: z.array(z.object({ agent: z.enum(AGENT_NAMES) })),
    flag: '--fallback <name>',
    about: 'An agent that takes over at a limit or an outage.',
  },
  checks: {
    schema: z.array(text),
    flag: '--check <command>',
    about: "A command that must pass for every story. By default, the PRD's or the detected ones.",
    isRepeated: true,
  },
  baseline: {
    schema: z.enum(['stop', 'require', 'ignore']),
    flag: '--baseline <policy>',
    about: 'What to do about a check that fails before the first story.',
    default: 'stop',
    isRepeated: true,
  },
  proof: {
    schema: z.enum(['off', 'report', 'require']),
    flag: '--proof <policy>',
    about: 'Whether a test has to prove each story. By default, "report".',
    isRepeated: true,
  },
  review: {
    schema: z.enum(['off', 'story', 'final', 'both']),
    flag: '--review <what>',
    about: 'What a second agent reviews. By default nothing, but both for .omp/prd.json.',
    isRepeated: true,
  },
  maxAttempts: {
    schema: whole,
    flag: '--max-attempts <n>',
    about: 'The maximum number of attempts at each story.',
    default: 3,
  },
  maxIterations: {
    schema: whole,
    flag: '--max-iterations <n>',
    about: 'The maximum number of attempts in one run. By default, stories × attempts.',
  },
  maxCostUsd: {
    schema: positive,
    flag: '--max-cost <usd>',
    about: 'The cost limit for one run in US dollars, for agents that report cost.',
  },
  maxMinutes: {
    schema: positive,
    flag: '--max-minutes <n>',
    about: 'No attempt starts after this many minutes.',
  },
  onFailure: {
    schema: z.enum(['continue', 'stop']),
    flag: '--on-failure <policy>',
    about:
      'Whether a run continues after a failed story. By default it does, unless the stories form a sequence.',
  },
  commit: {
    schema: z.boolean(),
    flag: '--no-commit',
    about: 'Whether Ralph commits each story. Without commits, the work arrives in your files.',
    default: true,
    isRepeated: true,
  },
  isolation: {
    schema: z.enum(['none', 'branch', 'worktree']),
    flag: '--isolation <where>',
    about:
      "Where each story is built. By default in a worktree, after Ralph has switched you to the PRD's branch.",
    isRepeated: true,
  },
  parallel: {
    schema: whole,
    flag: '--parallel <n>',
    about: 'How many stories, or PRDs, run at once. By default 1 story within a PRD, or 3 PRDs.',
    isRepeated: true,
  },
  batch: {
    schema: z.enum(['section', 'off']),
    flag: '--batch <what>',
    about: 'Whether one agent builds all the tasks of a phase or group.',
    default: 'off',
  },
  tag: {
    schema: text,
    flag: '--tag <name>',
    about: "One of Task Master's lists, instead of the current one.",
    isRepeated: true,
  },
  optional: {
    schema: z.boolean(),
    flag: '--optional',
    about: 'Count the tasks that a list marks as optional too.',
    isRepeated: true,
  },
} as const satisfies Record<string, RunOption>;

export type OptionName = keyof typeof RUN_OPTIONS;

export const OPTION_NAMES = Object.keys(RUN_OPTIONS) as OptionName[];

const schemas = Object.fromEntries(OPTION_NAMES.map((name) => [name, RUN_OPTIONS[name].schema])) as {
  -readonly [Name in OptionName]: (typeof RUN_OPTIONS)[Name]['schema'];
};

/** What a flag or an editor setting may change for one run. */
export const overridesSchema = z.partial(z.object(schemas));

export type Overrides = z.output<typeof overridesSchema>;

export function repeatedOverrides(overrides: Overrides): Overrides {
  return Object.fromEntries(
    OPTION_NAMES.flatMap((name) => ('isRepeated' in RUN_OPTIONS[name] ? [[name, overrides[name]]] : [])),
  );
}
