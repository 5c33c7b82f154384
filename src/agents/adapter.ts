import * as z from 'zod';
import type { Grants } from '../process/confinement';
import type { AgentName } from '../workspace/configSchema';
import type { AgentError } from './errors';

/** `workspace` is the tightest mode in which an agent can edit, install and run checks unattended. */
export type Access = 'read-only' | 'workspace' | 'full';

export interface LaunchRequest {
  cwd: string;
  access: Access;
  model?: string;
  /** What is left of the run's budget. */
  maxCostUsd?: number;
  /** A folder outside the project for files that the CLI must be handed. */
  scratchDir: string;
  /** A folder outside the project that the agent may read and write. */
  sharedDir?: string;
  /** The user's own checkout, for which their settings may be made. `cwd` can be in a worktree or a copy. */
  projectRoot?: string;
  /** Ralph's sandbox confines it, and the agent's own cannot start inside that. */
  isConfined?: boolean;
}

export interface Usage {
  /** Cached tokens included. */
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
}

/** What an adapter tells Ralph as it reads the CLI's stream. */
export interface Report {
  /** A whole message from the agent. */
  say(text: string): void;
  /** The next piece of a message. */
  sayMore(text: string): void;
  /** A whole message that may have been reported already. */
  sayOnce(text: string): void;
  /** Unless the agent says more, its turn has not come to an end. `how` completes "Its turn was cut short …". */
  cutShort(how: string): void;
  tool(name: string, input: unknown): void;
  toolOutput(text: string | undefined): void;
  /** A line from the CLI itself, such as a retry. */
  note(text: string): void;
  /** The CLI has not let the agent use a tool. */
  denied(name: string, input?: unknown): void;
  usage: Usage;
  /** The CLI has given its final result. */
  finish(error?: AgentError): void;
  /** The CLI is retrying after this error. Ralph ends it at once if retrying cannot help. */
  retrying(error: AgentError): void;
  /** The CLI would wait on this error for longer than Ralph can see. Ralph ends it at once. */
  giveUp(error: AgentError): void;
}

/** Everything that Ralph knows about one agent CLI. `Event` is a line of its JSON stream. */
export interface Adapter<Event = unknown> {
  name: AgentName;
  label: string;
  program: string;
  install: string;
  /** What to do about a refused login. */
  login: string;
  /** What it may do under `workspace` permissions. */
  workspaceAccess: string;
  /** The instruction files that it loads by itself. */
  loads: readonly string[];
  /** What it needs in the sandbox. Paths start at the home folder. `keep` holds the settings that later sessions obey. */
  needs(): Pick<Grants, 'hosts' | 'write' | 'keep' | 'variables'>;
  reportsCost: boolean;
  /** After SIGINT it still gives its result, with the cost. */
  reportsOnInterrupt?: boolean;
  /** The user's own arguments go between `args` and `lastArgs`. */
  launch(request: LaunchRequest): { args: string[]; lastArgs?: string[]; env?: NodeJS.ProcessEnv };
  eventSchema: z.ZodType<Event>;
  read(event: Event, report: Report): void;
  readStderr?(line: string, report: Report): void;
  /** Reads what the CLI left in `scratchDir`. */
  afterExit?(request: LaunchRequest, report: Report): void;
}

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = (key: keyof Usage): number | undefined =>
    (a[key] ?? b[key]) === undefined ? undefined : (a[key] ?? 0) + (b[key] ?? 0);
  return { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens'), costUsd: sum('costUsd') };
}

export function hostOf(address: string | undefined): string[] {
  return address && URL.canParse(address) ? [new URL(address).host] : [];
}
