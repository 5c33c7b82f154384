import type { SandboxLists, SandboxMode } from './configSchema';
import type { Project } from './project';
import { readConfig } from './config';
import { sandboxChoice } from './userState';
import { NOTHING_MORE } from './configSchema';
import { RalphError } from '../base/errors';
import type { ListChoices } from '../prd/model';
import type { AgentChoice, Config } from './configSchema';
import type { Overrides } from './runOptions';

export interface Settings extends Omit<Config, 'sandbox'>, AgentChoice, ListChoices {
  permissions: 'workspace' | 'full';
  sandbox: SandboxMode;
  /** Neither the user nor the config has asked for it. */
  isSandboxDefault: boolean;
  /** What the config wants the sandbox to allow. */
  sandboxLists: SandboxLists;
  /** The user has turned the sandbox on, so a file in the repository may widen it only with their consent. */
  isSandboxUsers: boolean;
}

function environmentOverrides(): Overrides {
  const { MODEL, AGENT_TIMEOUT } = process.env;
  const timeoutSeconds = AGENT_TIMEOUT ? Number(AGENT_TIMEOUT) : undefined;
  if (timeoutSeconds !== undefined && !(timeoutSeconds > 0)) {
    throw new RalphError(
      `AGENT_TIMEOUT is "${AGENT_TIMEOUT ?? ''}". Set it to a number of seconds, or unset it.`,
    );
  }
  return { model: MODEL === '' ? undefined : MODEL, timeoutSeconds };
}

/** Naming another agent sets aside the command, the model and the arguments that were chosen for the old one. */
export function withAgent<Base extends AgentChoice>(
  base: Base,
  { agent, agentCommand, acpCommand, model, agentArgs }: AgentChoice,
): Base {
  const [command, baseCommand] = [agentCommand ?? acpCommand, base.agentCommand ?? base.acpCommand];
  const isOther = agent !== undefined && (agent !== (base.agent ?? agent) || baseCommand !== undefined);
  const keepsCommand = agent === undefined && command === undefined;
  return {
    ...base,
    agent: agent ?? base.agent,
    agentCommand: keepsCommand ? base.agentCommand : agentCommand,
    acpCommand: keepsCommand ? base.acpCommand : acpCommand,
    model: model ?? (isOther ? undefined : base.model),
    agentArgs: agentArgs ?? (isOther || (command && command !== baseCommand) ? undefined : base.agentArgs),
  };
}

/** `base`, with each of the changes that is set. */
export function withOverrides<Base extends Omit<Overrides, 'fallback'>>(
  base: Base,
  changes: Overrides,
): Base {
  const given = Object.entries<unknown>(changes).filter(([, value]) => value !== undefined);
  const { agent, agentCommand, acpCommand, model, agentArgs } = withAgent(base, changes);
  return { ...base, ...Object.fromEntries(given), agent, agentCommand, acpCommand, model, agentArgs };
}

/** Adds what the environment sets, where no override does. */
export function withEnvironment(overrides: Overrides): Overrides {
  const { model, timeoutSeconds } = environmentOverrides();
  return {
    ...overrides,
    model: overrides.model ?? model,
    timeoutSeconds: overrides.timeoutSeconds ?? timeoutSeconds,
  };
}

/** Flags and editor settings beat the environment, which beats the config. */
export function resolveSettings(
  project: Project,
  overrides: Overrides,
  config = readConfig(project),
): Settings {
  const base = { ...config, permissions: 'workspace' as const, sandbox: undefined };
  return {
    ...withOverrides(base, withEnvironment(overrides)),
    ...sandboxSettings(project, overrides, config),
  };
}

/** A flag counts alone. Otherwise the stricter of the user's stored answer and the config does. */
function sandboxSettings(
  project: Project,
  { sandbox: flag }: Overrides,
  { sandbox }: Config,
): Pick<Settings, 'sandbox' | 'sandboxLists' | 'isSandboxDefault' | 'isSandboxUsers'> {
  const modeOf = (value: boolean | 'files' | undefined): SandboxMode | undefined =>
    typeof value === 'boolean' ? (value ? 'full' : 'off') : value;
  const users = modeOf(flag) ?? sandboxChoice(project);
  const configs = modeOf(typeof sandbox === 'object' ? (sandbox.mode ?? true) : sandbox);
  const asked = flag === undefined ? [users, configs] : [users];
  const mode = (['full', 'files', 'off'] as const).find((each) => asked.includes(each));
  return {
    sandbox: mode ?? 'files',
    isSandboxDefault: mode === undefined,
    sandboxLists: typeof sandbox === 'object' ? sandbox : NOTHING_MORE,
    isSandboxUsers: users !== undefined && users !== 'off',
  };
}
