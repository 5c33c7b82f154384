/** Ralph's own time: for a story, and from the start of a warm run to its first check. */
import { median, ms, report, sideBySide } from './measure';
import { BenchProject, CLI, INSTANT_AGENT, shellLoop, storiesPrd } from './project';

const STORIES = 40;
const ROUNDS = 3;
const AIMS = [
  { files: 10, check: '', atMost: 8 },
  { files: 10, check: 'true', atMost: 10 },
  { files: 20_000, check: '', atMost: 3 },
  { files: 20_000, check: 'true', atMost: 4 },
];

export async function story(): Promise<void> {
  for (const { files, check, atMost } of AIMS) {
    const run = `node '${CLI}' run --agent-command '${INSTANT_AGENT}' ${check && `--check ${check}`}`;
    const projects = [shellLoop(STORIES, check), run].map((command) => {
      const project = new BenchProject({ 'prd.md': storiesPrd(STORIES) }, files);
      project.shell('git tag start');
      return { project, command };
    });
    const [, loop = 0, ralph = 0] = await sideBySide(
      ROUNDS,
      () => projects.map(({ project }) => project.shell('git reset -q --hard start')),
      ...projects.map(
        ({ project, command }) =>
          () =>
            project.shell(command),
      ),
    );
    const label = `${files} files, ${check ? 'one check' : 'no checks'}: Ralph ${ms(ralph / STORIES)} a story / shell loop ${ms(loop / STORIES)}`;
    report(label, ralph / loop, '×', { atMost });
    for (const { project } of projects) project.remove();
  }
  await warmStart();
}

async function warmStart(): Promise<void> {
  const manifest = { dependencies: { pad: 'file:pad' }, scripts: { postinstall: 'echo >> ~/installs' } };
  const project = new BenchProject(
    {
      'prd.md': storiesPrd(ROUNDS + 1),
      '.gitignore': 'node_modules\n',
      'package.json': JSON.stringify(manifest),
      'pad/package.json': '{"name":"pad","version":"1.0.0"}',
    },
    20_000,
  );
  project.shell(`ln -s '${process.execPath.replace(/node$/, 'npm')}' ../bin; touch ~/installs`);
  const check = `test -e node_modules/pad && node -p 'Math.round(performance.timeOrigin)' >> ~/checked`;
  const waits: number[] = [];
  const installs: number[] = [];
  for (let number = 1; number <= ROUNDS + 1; number++) {
    project.write('../checked', '');
    const started = Date.now();
    await project.ralph('run', '--story', `US-${number}`, '--agent-command', INSTANT_AGENT, '--check', check);
    waits.push(Number(project.shell('head -1 ~/checked')) - started);
    installs.push(Number(project.shell('wc -l < ~/installs')));
  }
  const [first = 0, ...later] = waits;
  report(`20000 files, until a later run's first check (the first run: ${ms(first)})`, median(later), ' ms', {
    atMost: 1000,
  });
  report('Installs by later runs', (installs.at(-1) ?? 0) - (installs[0] ?? 0), '', { atMost: 0 });
  project.remove();
}
