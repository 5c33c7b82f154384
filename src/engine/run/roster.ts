/** Which agent takes the next call: the first that is not at a usage limit, in an outage or logged out. */
import type { Agent } from '../../agents/choose';
import type { AgentError } from '../../agents/errors';

const MINUTE = 60_000;
// Where an agent does not say when it can work again.
const REST = { outage: 10 * MINUTE, 'usage-limit': 30 * MINUTE };

export class Roster {
  private readonly restsUntil = new Map<string, number>();

  private readonly working = new Set<Agent>();

  constructor(private readonly fallbacks: readonly Agent[]) {}

  /** A last attempt goes to a fallback, which may see what the first agent has not. */
  orderFor(first: Agent, isLastAttempt = false): Agent[] {
    return isLastAttempt ? [...this.fallbacks, first] : [first, ...this.fallbacks];
  }

  free(order: readonly Agent[]): Agent | undefined {
    return order.find((agent) => this.freeAt(agent) <= Date.now());
  }

  /** The agent that can work again soonest, unless none ever can in this run. */
  soonest(order: readonly Agent[]): Agent | undefined {
    return order
      .filter((agent) => this.freeAt(agent) < Infinity)
      .sort((a, b) => this.freeAt(a) - this.freeAt(b))[0];
  }

  rest(agent: Agent, error: AgentError): void {
    const isPassing = error.class === 'outage' || error.class === 'usage-limit';
    const pause = isPassing ? REST[error.class as keyof typeof REST] : Infinity;
    this.restsUntil.set(keyOf(agent), Math.max(error.resetsAt ?? Date.now() + pause, Date.now() + 1000));
  }

  /** It has just worked. */
  wake(agent: Agent): void {
    this.restsUntil.delete(keyOf(agent));
    this.working.add(agent);
  }

  isUntriedFallback(agent: Agent): boolean {
    return this.fallbacks.includes(agent) && !this.working.has(agent);
  }

  freeAt(agent: Agent): number {
    return this.restsUntil.get(keyOf(agent)) ?? 0;
  }
}

function keyOf(agent: Agent): string {
  return `${agent.adapter ? agent.name : agent.command} ${agent.model ?? ''}`;
}
