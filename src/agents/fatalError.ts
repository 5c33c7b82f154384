import type { Agent } from './choose';
import type { AgentError } from './errors';

export function fatalErrorMessage(agent: Agent, error: AgentError): string {
  const said = `(${error.message})`;
  if (error.class === 'login')
    return `${agent.label} is not logged in, or its login was refused ${said}. ${agent.adapter?.login ?? 'Log in to it'}, then try again.`;
  if (error.class === 'model')
    return `${agent.label} does not know the model${agent.model ? ` "${agent.model}"` : ''} ${said}. Choose another with --model, MODEL or the model setting.`;
  if (error.class === 'billing')
    return `${agent.label} has no credit left ${said}. Add some, or choose another agent.`;
  return `${agent.label} failed: ${error.message}`;
}
