import { RalphError } from '../base/errors';
import type { Agent } from './choose';
import type { AgentError } from './errors';

/** For an error that no retry can fix. */
export function fatalError(agent: Agent, error: AgentError, mayBeSandbox = false): RalphError {
  const said = `(${error.message})`;
  if (error.class === 'login')
    return new RalphError(
      `${agent.label} is not logged in, or its login was refused ${said}. ${agent.adapter?.login ?? 'Log in to it'}, then try again.${mayBeSandbox && agent.adapter ? ' If it works in your own terminal, the sandbox may hide its login: set "sandbox": false in the config.' : ''}`,
    );
  if (error.class === 'model')
    return new RalphError(
      `${agent.label} does not know the model${agent.model ? ` "${agent.model}"` : ''} ${said}. Choose another.`,
      { code: 'unknown-model' },
    );
  if (error.class === 'billing')
    return new RalphError(`${agent.label} has no credit left ${said}. Add some, or choose another agent.`);
  return new RalphError(`${agent.label} failed: ${error.message}`);
}
