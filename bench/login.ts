import { execFileSync } from 'node:child_process';
import { startMockModel } from '../test/support/mockModel';
import { REAL_AGENT_NAMES, realAgent } from '../test/support/realAgents';
import { report, timed } from './measure';
import { BenchProject, storiesPrd, succeeded } from './project';

export async function login(): Promise<void> {
  execFileSync(process.execPath, [
    'scripts/ensure-installed.mjs',
    'test/agents/clis',
    'install',
    '--no-save',
  ]);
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
