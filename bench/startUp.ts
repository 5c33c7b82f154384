import { execFileSync } from 'node:child_process';
import { ms, report, sideBySide } from './measure';
import { BenchProject, CLI, INSTANT_AGENT, storiesPrd } from './project';

/** In a project of 1,000 files whose journal holds a run of 50 stories. */
export async function startUp(): Promise<void> {
  const project = new BenchProject({ 'prd.md': storiesPrd(50) }, 1000);
  await project.ralph('run', '--agent-command', INSTANT_AGENT);
  const node =
    (...args: string[]) =>
    (): unknown =>
      execFileSync(process.execPath, args, { cwd: project.root, env: project.env });
  project.write('../empty.js', '');
  const [status = 0, bare = 0] = await sideBySide(31, node(CLI, 'status'), node('../empty.js'));
  report(`ralph status ${ms(status)} / an empty script ${ms(bare)}`, status / bare, '×', { atMost: 2.5 });
  project.remove();
}
