import { RalphError } from '../base/errors';
import type { ListChoices } from '../prd/model';
import type { AgentChoice, Config } from './configSchema';
import type { Overrides } from './overrides';

export type Settings = Config & AgentChoice & ListChoices & { permissions: 'workspace' | 'full' };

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
  { agent, agentCommand, model, agentArgs }: AgentChoice,
): Base {
  const isOther = agent !== undefined && (agent !== (base.agent ?? agent) || base.agentCommand !== undefined);
  return {
    ...base,
    agent: agent ?? base.agent,
    agentCommand: agentCommand ?? (agent ? undefined : base.agentCommand),
    model: model ?? (isOther ? undefined : base.model),
    agentArgs:
      agentArgs ??
      (isOther || (agentCommand && agentCommand !== base.agentCommand) ? undefined : base.agentArgs),
  };
}

/** `base`, with each of the changes that is set. */
export function withOverrides<Base extends Overrides>(base: Base, changes: Overrides): Base {
  const given = Object.entries<unknown>(changes).filter(([, value]) => value !== undefined);
  const { agent, agentCommand, model, agentArgs } = withAgent(base, changes);
  return { ...base, ...Object.fromEntries(given), agent, agentCommand, model, agentArgs };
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
export function resolveSettings(config: Config, overrides: Overrides): Settings {
  return withOverrides<Settings>({ ...config, permissions: 'workspace' }, withEnvironment(overrides));
}
