import { startMockModel } from '../test/support/mockModel';
import { REAL_AGENT_NAMES, realAgent } from '../test/support/realAgents';
import { report, timed } from './measure';
import { BenchProject, storiesPrd, succeeded } from './project';

/** Needs the project's copies of the CLIs, which `npm test` installs. */
export async function login(): Promise<void> {
  const model = await startMockModel([{ fail: 'auth' }]);
  for (const name of REAL_AGENT_NAMES) {
    const project = new BenchProject({ 'prd.md': storiesPrd(1) });
    const agent = realAgent(name, model.url, project.home);
    Object.assign(project.env, agent.env, { PATH: `${agent.bin}:${project.env.PATH}` });
    const time = await timed(() =>
      succeeded(project.start('run', '--agent', name, ...(agent.model ? ['--model', agent.model] : [])), 1),
    );
    report(`A 401 ends the run of ${name}`, time / 1000, ' s', { atMost: 15 });
    project.remove();
  }
  await model.close();
}
