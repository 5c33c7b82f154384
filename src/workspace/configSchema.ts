import * as z from 'zod';
import { RULES } from '../prd/rules';
import type { AGENT_NAMES } from './agentNames';
import { type OptionName, RUN_OPTIONS, type RunOption } from './runOptions';

const text = z.string().trim().min(1);
const positive = z.number().positive();
const severity = z.enum(['error', 'warning', 'info', 'off']);

type Key<Option extends RunOption> = Option extends { default: unknown }
  ? z.ZodDefault<Option['schema']>
  : z.ZodOptional<Option['schema']>;

/** The keys for options that a flag can set too. */
function keysFor<Name extends OptionName>(
  ...names: Name[]
): { [Each in Name]: Key<(typeof RUN_OPTIONS)[Each]> } {
  const keys = names.map((name) => {
    const { schema, about, default: usual }: RunOption = RUN_OPTIONS[name];
    return [name, (usual === undefined ? z.optional(schema) : z._default(schema, usual)).describe(about)];
  });
  return Object.fromEntries(keys) as ReturnType<typeof keysFor<Name>>;
}

const agentChoice = keysFor('agent', 'agentCommand', 'acpCommand', 'model');

export const sandboxOptions = z.strictObject({
  mode: z
    .literal('files')
    .optional()
    .describe('"files" leaves the network open. Without it, the full sandbox is on.'),
  write: z.array(text).default([]).describe('More files and folders that the sandbox allows writing to.'),
  read: z.array(text).default([]).describe('Credentials that the sandbox allows reading, such as ~/.aws.'),
  hosts: z
    .array(
      text.regex(
        /^(?:\*\.)?[\w.-]+(?::\d+)?$/,
        'write a host such as api.example.com, *.example.com or localhost:5432',
      ),
    )
    .default([])
    .describe('More hosts that the sandbox allows connecting to.'),
});

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  ...agentChoice,
  ...keysFor(
    'checks',
    'baseline',
    'proof',
    'review',
    'commit',
    'isolation',
    'parallel',
    'batch',
    'onFailure',
  ),
  ...keysFor('maxAttempts', 'maxIterations', 'maxCostUsd', 'maxMinutes', 'timeoutSeconds'),
  checkTimeoutSeconds: positive.default(900).describe('How long one check may take.'),
  finalChecks: z
    .array(text)
    .default([])
    .describe('Slow commands that must pass once, when every story is done.'),
  testResults: text
    .optional()
    .describe('A glob of the JUnit files that the checks write, for other test runners.'),
  idleSeconds: positive.default(900).describe('How long an agent may go without output before it is ended.'),
  maxOutageMinutes: positive
    .default(60)
    .describe("How long to keep trying while the model's service is down."),
  commitMessage: text
    .default('{{TYPE}}({{STORY_ID}}): {{STORY_TITLE}}')
    .describe("The subject of a story's commit."),
  reviewer: z
    .strictObject(agentChoice)
    .optional()
    .describe('The agent that reviews. By default, the one that builds.'),
  fallback: z
    .array(z.strictObject(agentChoice))
    .default([])
    .describe(
      'Agents that take over at a usage limit, an outage or a refused login, and for the last attempt.',
    ),
  sandbox: z
    .union([z.boolean(), z.enum(['files']), sandboxOptions])
    .optional()
    .describe(
      'What is confined: with "files" (the default) writes and credentials, with true the network and hooks too, with false nothing. An object allows more paths and hosts.',
    ),
  worktree: z
    .strictObject({
      copy: z.array(text).default([]).describe('Ignored files and folders to copy into each worktree.'),
      setup: z
        .array(text)
        .optional()
        .describe("Commands to run in each new worktree. By default, the lockfile's install."),
      teardown: z.array(text).default([]).describe('Commands to run in a worktree before it is removed.'),
    })
    .prefault({})
    .describe('How a worktree is prepared.'),
  app: z
    .strictObject({
      start: text.describe('The command that starts the app. It gets a free port in PORT.'),
      url: text
        .regex(/^https?:\/\/[^\s/]+/, 'write an address such as http://localhost:$PORT')
        .optional()
        .describe('Its address, in which $PORT stands for that port. By default, the one that it prints.'),
      cwd: text.optional().describe('The folder in which the command runs.'),
    })
    .optional()
    .describe('How to start the app for a visit. By default, as .claude/launch.json or package.json says.'),
  pullRequest: z
    .strictObject({
      base: text.optional().describe('The branch to merge into. By default, the one that the work began on.'),
      draft: z.boolean().default(false).describe('Whether a pull request is opened as a draft.'),
      trust: z
        .array(text)
        .default([])
        .describe('Accounts without write access, such as review bots, whose comments may reach an agent.'),
    })
    .prefault({})
    .describe('How pull requests are opened and followed.'),
  rules: z
    .strictObject(Object.fromEntries(RULES.map(({ name }) => [name, severity.optional()])))
    .default({})
    .describe('A severity, or "off", for each rule.'),
});

export type Config = z.output<typeof configSchema>;
export type SandboxLists = Omit<z.output<typeof sandboxOptions>, 'mode'>;
export type SandboxMode = 'off' | 'files' | 'full';
export type AgentName = (typeof AGENT_NAMES)[number];
/** Only the user can give `agentArgs`. No file in the repository may. */
export type AgentChoice = Pick<Config, 'agent' | 'agentCommand' | 'acpCommand' | 'model'> & {
  agentArgs?: string[];
};

export const NOTHING_MORE: SandboxLists = { write: [], read: [], hosts: [] };
