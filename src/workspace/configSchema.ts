import * as z from 'zod';
import { RULES } from '../prd/rules';
import { AGENT_NAMES } from './agentNames';

const text = z.string().trim().min(1);
const positive = z.number().positive();
const whole = z.number().int().positive();
const severity = z.enum(['error', 'warning', 'info', 'off']);

const agentChoice = {
  agent: z
    .enum(AGENT_NAMES)
    .optional()
    .describe('The agent CLI. By default, the first one found on the PATH.'),
  agentCommand: text.optional().describe('A shell command to use as the agent. It gets the prompt on stdin.'),
  acpCommand: text
    .optional()
    .describe('A shell command that starts an agent which speaks the Agent Client Protocol.'),
  model: text.optional().describe("The model to ask the agent for. By default, the agent's own."),
};

export const sandboxLists = z.strictObject({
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
  checks: z
    .array(text)
    .optional()
    .describe("Commands that must pass for every story. By default, the PRD's or the detected ones."),
  checkTimeoutSeconds: positive.default(900).describe('How long one check may take.'),
  baseline: z
    .enum(['stop', 'require', 'ignore'])
    .default('stop')
    .describe('What to do about a check that fails before the first story.'),
  finalChecks: z
    .array(text)
    .default([])
    .describe('Slow commands that must pass once, when every story is done.'),
  proof: z
    .enum(['off', 'report', 'require'])
    .optional()
    .describe('Whether a test has to prove each story. By default, "report".'),
  testResults: text
    .optional()
    .describe('A glob of the JUnit files that the checks write, for other test runners.'),
  maxAttempts: whole.default(3).describe('The maximum number of attempts at each story.'),
  timeoutSeconds: positive.default(1800).describe('How long the agent may run each time.'),
  idleSeconds: positive.default(900).describe('How long an agent may go without output before it is ended.'),
  maxOutageMinutes: positive
    .default(60)
    .describe("How long to keep trying while the model's service is down."),
  maxIterations: whole
    .optional()
    .describe('The maximum number of attempts in one run. By default, stories × attempts.'),
  maxCostUsd: positive
    .optional()
    .describe('The cost limit for one run in US dollars, for agents that report cost.'),
  maxMinutes: positive.optional().describe('No attempt starts after this many minutes.'),
  onFailure: z
    .enum(['continue', 'stop'])
    .optional()
    .describe(
      'Whether a run continues after a failed story. By default it does, unless the stories form a sequence.',
    ),
  commit: z.boolean().default(true).describe('Whether Ralph commits each story.'),
  commitMessage: text
    .default('{{TYPE}}({{STORY_ID}}): {{STORY_TITLE}}')
    .describe("The subject of a story's commit."),
  review: z
    .enum(['off', 'story', 'final', 'both'])
    .optional()
    .describe('What a second agent reviews. By default nothing, but both for .omp/prd.json.'),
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
    .union([z.boolean(), sandboxLists])
    .default(false)
    .describe('Whether agents, checks and hooks run in the sandbox. An object allows more paths and hosts.'),
  isolation: z.enum(['none', 'branch', 'worktree']).default('none').describe('Where each story is built.'),
  parallel: whole
    .max(64)
    .optional()
    .describe('How many run at once: by default 1 story within a PRD, or 3 PRDs.'),
  batch: z
    .enum(['section', 'off'])
    .default('off')
    .describe('With "section", one agent builds all the tasks of a phase or group.'),
  worktree: z
    .strictObject({
      copy: z.array(text).default([]).describe('Ignored files and folders to copy into each worktree.'),
      setup: z
        .array(text)
        .optional()
        .describe("Commands to run in each new worktree. By default, the lockfile's install."),
    })
    .prefault({})
    .describe('How a worktree is prepared.'),
  rules: z
    .strictObject(Object.fromEntries(RULES.map(({ name }) => [name, severity.optional()])))
    .default({})
    .describe('A severity, or "off", for each rule.'),
});

export type Config = z.output<typeof configSchema>;
export type SandboxLists = z.output<typeof sandboxLists>;
export type AgentName = (typeof AGENT_NAMES)[number];
/** Only the user can give `agentArgs`. No file in the repository may. */
export type AgentChoice = Pick<Config, 'agent' | 'agentCommand' | 'acpCommand' | 'model'> & {
  agentArgs?: string[];
};

export const NOTHING_MORE: SandboxLists = { write: [], read: [], hosts: [] };
