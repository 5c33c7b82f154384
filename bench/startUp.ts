import { execFileSync } from 'node:child_process';
import { ms, report, sideBySide } from './measure';
import { BenchProject, CLI, INSTANT_AGENT, storiesPrd } from './project';

export async function startUp(): Promise<void> {
  await statusIn(10, 10);
  await statusIn(1000, 50);
}

/** After a run, so that there is a journal to read. */
async function statusIn(files: number, stories: number): Promise<void> {
  const project = new BenchProject({ 'prd.md': storiesPrd(stories) }, files);
  await project.ralph('run', '--agent-command', INSTANT_AGENT);
  const node =
    (...args: string[]) =>
    (): unknown =>
      execFileSync(process.execPath, args, { cwd: project.root, env: project.env });
  project.write('../empty.js', '');
  const [status = 0, bare = 0] = await sideBySide(31, node(CLI, 'status'), node('../empty.js'));
  report(
    `${files} files, ${stories} stories, ralph status ${ms(status)} / an empty script ${ms(bare)}`,
    status / bare,
    '×',
    { atMost: 4 },
  );
  project.remove();
}
