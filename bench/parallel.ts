import { ms, report, timed } from './measure';
import { BenchProject, INSTANT_AGENT, storiesPrd } from './project';

const SLEEP_SECONDS = 5;
const RUN = [
  'run',
  '--yes',
  '--parallel',
  '4',
  '--check',
  'true',
  '--agent-command',
  `sleep ${SLEEP_SECONDS}; ${INSTANT_AGENT}`,
];

/** Both are eight stories in two waves of four. */
export async function parallel(): Promise<void> {
  const ideal = 2 * SLEEP_SECONDS * 1000;
  const fourPrds = Object.fromEntries(
    ['A', 'B', 'C', 'D'].map((name) => [`tasks/prd-${name}.md`, storiesPrd(2, name)]),
  );
  const cases = [
    ['8 stories at --parallel 4', { 'prd.md': storiesPrd(8) }, []],
    ['4 PRDs of 2 stories at once', fourPrds, ['--all']],
  ] as const;
  for (const [label, files, flags] of cases) {
    const project = new BenchProject(files);
    const time = await timed(() => project.ralph(...RUN, ...flags));
    report(
      `${label}, ${ms(time)} / ideal ${ms(ideal)}, a speed-up of ${((4 * ideal) / time).toFixed(1)}`,
      time / ideal,
      '×',
      { atMost: 1.25 },
    );
    project.remove();
  }
}

/** An agent that finds markers keeps both sides. */
export async function conflicts(): Promise<void> {
  const settles = `if grep -q '^<<<<<<<' list.txt; then sed -i '/^[<=>]/d' list.txt; else sleep 1; echo $RALPH_STORY_ID >> list.txt; fi`;
  for (const [kind, agent, atMost] of [
    ['all conflict', settles, 16],
    ['are independent', `sleep 1; ${INSTANT_AGENT}`, 8],
  ] as const) {
    const project = new BenchProject({ 'prd.md': storiesPrd(8), 'list.txt': 'Start\n' });
    await project.ralph('run', '--parallel', '8', '--check', 'true', '--agent-command', agent);
    const calls = project.events().filter(({ type }) => type === 'attemptStarted').length;
    report(`Agent calls for 8 stories that ${kind}`, calls, '', { atMost });
    project.remove();
  }
}
