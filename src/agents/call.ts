/** One call of an agent, and the messages for how it can end. */
import { plainText } from '../base/terminalText';
import type { CommandOptions, CommandResult } from '../process/run';
import type { LaunchRequest, Usage } from './adapter';
import type { Agent } from './choose';
import type { AgentError } from './errors';

export interface AgentRequest
  extends
    Pick<CommandOptions, 'cwd' | 'env' | 'supervisor' | 'signal' | 'timeoutSeconds' | 'idleSeconds'>,
    Pick<LaunchRequest, 'access' | 'maxCostUsd' | 'sharedDir' | 'projectRoot'> {
  agent: Agent;
  prompt: string;
  /** Receives the readable transcript. */
  write: (text: string) => void;
  /** Receives the transcript's line for each tool call too. */
  onTool?: (line: string) => void;
}

export interface AgentResult {
  /** The end of what the agent said. */
  finalText: string;
  usage: Usage;
  error?: AgentError;
  /** The tool calls that the CLI has refused. */
  denials?: string[];
  hasUsedTools?: boolean;
  /** What the sandbox has refused it, each with its remedy. */
  refusals?: string[];
}

export function lastLines(text: string, amount: number): string[] {
  const lines = plainText(text.slice(-8000)).split('\n');
  return lines
    .map((line) => line.trim())
    .filter(Boolean)
    .slice(-amount);
}

export function describeExit({ exitCode }: CommandResult): string {
  return exitCode === undefined ? 'It was killed, or could not start.' : `It exited with code ${exitCode}.`;
}

export function timeoutError(
  { timeoutSeconds, idleSeconds }: AgentRequest,
  { endedBy }: CommandResult,
): AgentError {
  const message =
    endedBy === 'idle'
      ? `It timed out after printing nothing for ${idleSeconds ?? 0} seconds.`
      : `It timed out after ${timeoutSeconds} seconds.`;
  return { class: 'other', message };
}
