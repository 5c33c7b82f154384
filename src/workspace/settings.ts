import { RalphError } from '../base/errors';
import type { AgentChoice, Config } from './configSchema';

export type Settings = Config & { permissions: 'workspace' | 'full' };
export type Overrides = Partial<Settings>;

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

/** Naming another agent sets aside the command and the model that were chosen for the old one. */
export function withAgent<Base extends AgentChoice>(
  base: Base,
  { agent, agentCommand, model }: AgentChoice,
): Base {
  const isOther = agent !== undefined && (agent !== (base.agent ?? agent) || base.agentCommand !== undefined);
  return {
    ...base,
    agent: agent ?? base.agent,
    agentCommand: agentCommand ?? (agent ? undefined : base.agentCommand),
    model: model ?? (isOther ? undefined : base.model),
  };
}

/** Flags and editor settings beat the environment, which beats the config. */
export function resolveSettings(config: Config, overrides: Overrides): Settings {
  const environment = environmentOverrides();
  const given = Object.entries<unknown>(overrides).filter(([, value]) => value !== undefined);
  const { agent, agentCommand, model } = withAgent(config, {
    ...overrides,
    model: overrides.model ?? environment.model,
  });
  const timeoutSeconds = environment.timeoutSeconds ?? config.timeoutSeconds;
  return {
    permissions: 'workspace',
    ...config,
    timeoutSeconds,
    ...Object.fromEntries(given),
    agent,
    agentCommand,
    model,
  };
}
