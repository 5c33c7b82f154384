/** Answers an ACP agent's request to log in, as far as that needs no person. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type AuthMethod, type ClientContext, methods, RequestError } from '@agentclientprotocol/sdk';
import { asSentence } from '../base/text';

export const NEEDS_LOGIN = -32000;
const NEEDS_PERSON = /oauth|browser|device|google|chatgpt/i;
const PATIENCE_MS = 15_000;

function needsLogin(error: unknown): error is RequestError {
  return error instanceof RequestError && error.code === NEEDS_LOGIN;
}

/** Asks again after each way to log in that uses a key or an earlier login. */
export async function withLogin<T>(
  agent: ClientContext,
  ways: readonly AuthMethod[],
  ask: () => Promise<T>,
): Promise<T> {
  const untried = ways.filter((way) => !('type' in way) && !NEEDS_PERSON.test(`${way.id} ${way.name}`));
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (!needsLogin(error) || ways.length === 0) throw error;
      const way = untried.shift();
      const offers = ways.map(({ name, description }) => description ?? name).join('; ');
      if (!way) throw new RequestError(NEEDS_LOGIN, `${asSentence(error.message)} It offers: ${offers}`);
      // The next request shows whether it has worked.
      const login = agent.request(methods.agent.authenticate, { methodId: way.id }).catch(() => undefined);
      await Promise.race([login, sleep(PATIENCE_MS, undefined, { ref: false })]);
    }
  }
}
