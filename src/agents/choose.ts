import which from 'which';
import { RalphError } from '../base/errors';
import { shellWord } from '../base/text';
import type { AgentChoice } from '../workspace/configSchema';
import { findOnPath } from '../workspace/programs';
import type { Adapter } from './adapter';
import { amp } from './amp';
import { claude } from './claude';
import { codex } from './codex';
import { copilot } from './copilot';
import { cursor } from './cursor';
import { gemini } from './gemini';
import { opencode } from './opencode';

/** In the order in which Ralph looks for them. */
export const ADAPTERS: readonly Adapter[] = [claude, codex, cursor, amp, gemini, opencode, copilot];

export type Agent = { name: string; label: string; model?: string; args?: string[] } & (
  { adapter: Adapter; program: string } | { adapter?: undefined; command: string; speaksAcp?: boolean }
);

export function findProgram(adapter: Adapter): string | undefined {
  return findOnPath(adapter.program);
}

/** Throws a `RalphError` with the way to install an agent that is missing. */
export function chooseAgent({ agent, agentCommand, acpCommand, model, agentArgs: args }: AgentChoice): Agent {
  if (agentCommand && acpCommand)
    throw new RalphError('There is both an agent command and an ACP command. Leave one out.');
  const given = agentCommand ?? acpCommand;
  const command = given && [given, ...(args ?? []).map(shellWord)].join(' ');
  if (command && acpCommand) return { name: 'acp', label: 'The ACP agent', command, model, speaksAcp: true };
  if (command) return { name: 'command', label: 'The agent command', command, model };
  const candidates = ADAPTERS.filter(({ name }) => name === (agent ?? name));
  for (const adapter of candidates) {
    const program = findProgram(adapter);
    if (program) return { name: adapter.name, label: adapter.label, adapter, program, model, args };
  }
  const [wanted = claude] = candidates;
  throw new RalphError(
    agent
      ? `${wanted.label} is not installed: "${wanted.program}" is not on the PATH. Install it (${wanted.install}), or choose another agent.`
      : `No coding agent was found on the PATH. Install one, such as ${wanted.label} (${wanted.install}), or give Ralph an agent command.`,
    { code: 'agent-missing' },
  );
}

// The shell's own words, which are on no PATH.
const SHELL_WORDS =
  /^(?:cd|echo|exit|exec|eval|export|set|source|if|for|while|until|case|read|trap|wait|command|unset|umask|ulimit|time|type|call|start|true|false|test|printf|pwd)$/;

/** The program that a shell command starts with, if that is plainly a program and is not installed. */
export function missingProgramIn(command: string): string | undefined {
  const program = /^\s*(?:\w+=[^\s'"$`]*\s+)*((?:\/[\w.-]+)+|\w[\w.-]*)(?:\s(?!\s*\()|$)/.exec(command)?.[1];
  const isMissing =
    program &&
    !SHELL_WORDS.test(program) &&
    !command.includes('PATH=') &&
    !which.sync(program, { nothrow: true });
  return isMissing ? program : undefined;
}

export function usableAgent(choice: AgentChoice, subject = 'The agent command'): Agent {
  const missing = missingProgramIn(choice.agentCommand ?? choice.acpCommand ?? '');
  if (missing)
    throw new RalphError(
      `${subject} starts with "${missing}", which was not found. Install it, or correct the command.`,
    );
  return chooseAgent(choice);
}
