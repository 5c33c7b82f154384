import { delimiter } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Script, startMockModel } from './mockModel';
import { realAgent, type RealAgentName } from './realAgents';
import type { Sandbox } from './sandbox';

/** Puts a real CLI on the sandbox's PATH, with a mock model of its own. `args` choose it for a run. */
export async function useRealAgent(box: Sandbox, name: RealAgentName, script: Script) {
  const model = await startMockModel(script);
  onTestFinished(() => model.close());
  const agent = realAgent(name, model.url, box.scratch);
  Object.assign(box.env, agent.env, { PATH: `${box.env.PATH}${delimiter}${agent.bin}` });
  return { model, args: ['--agent', name, ...(agent.model ? ['--model', agent.model] : [])] };
}
