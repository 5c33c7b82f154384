/** What a long history costs. One real run of five stories is written into the journal again and again. */
import { execFileSync } from 'node:child_process';
import { openEditor } from '../test/support/editor';
import { activationTime } from './editor';
import { median, ms, report, sideBySide, timed } from './measure';
import { BenchProject, CLI, INSTANT_AGENT, storiesPrd } from './project';

const RUNS = [20, 2000];

/** What makes a copy of the run's events another run. */
const SHAPES: Record<string, (lines: string, run: number) => string> = {
  'the same stories': (lines) => lines,
  'new stories at the same path': (lines, run) => lines.replaceAll('"key":"', `"key":"${run}`),
  'a new PRD each time': (lines, run) => lines.replaceAll('prd.md', `tasks/prd-${run}.md`),
};

async function projectWith(
  runs: number,
  vary: (lines: string, run: number) => string,
): Promise<BenchProject> {
  const project = new BenchProject({ 'prd.md': storiesPrd(5) });
  await project.ralph('run', '--agent-command', INSTANT_AGENT, '--check', 'true');
  const last = project
    .events()
    .map((event) => `${JSON.stringify(event)}\n`)
    .join('');
  const [, id = ''] = /"run":"([^"]+)"/.exec(last) ?? [];
  const earlier = Array.from({ length: runs - 1 }, (_, run) =>
    vary(last.replaceAll(id, `${id}-${run}`), run),
  );
  project.write('.git/ralph/main/journal.jsonl', earlier.join('') + last);
  return project;
}

function status({ root, env }: BenchProject): unknown {
  return execFileSync(process.execPath, [CLI, 'status'], { cwd: root, env });
}

/** Activation reads the journal, and a refresh works out the rows. */
async function treeTime({ root }: BenchProject): Promise<number> {
  const window = await openEditor({ folder: root });
  const times: number[] = [];
  try {
    for (let round = 0; round < 7; round++) {
      await window.reload();
      const activation = await activationTime(window);
      times.push(
        activation +
          (await timed(() => window.evaluate((vscode) => vscode.commands.executeCommand('ralph.refresh')))),
      );
    }
  } finally {
    await window.close();
  }
  return median(times);
}

export async function history(): Promise<void> {
  for (const [shape, vary] of Object.entries(SHAPES)) {
    const [short, long] = (await Promise.all(RUNS.map((runs) => projectWith(runs, vary)))) as [
      BenchProject,
      BenchProject,
    ];
    console.log(`     ${shape}, the first status with no checkpoint: ${ms(await timed(() => status(long)))}`);
    const [few = 0, many = 0] = await sideBySide(
      15,
      () => status(short),
      () => status(long),
    );
    report(`${shape}, status after 2,000 runs ${ms(many)} / after 20 ${ms(few)}`, many / few, '×', {
      atMost: 2,
    });
    const [small, large] = [await treeTime(short), await treeTime(long)];
    report(`${shape}, the tree after 2,000 runs ${ms(large)} / after 20 ${ms(small)}`, large / small, '×', {
      atMost: 2,
    });
    for (const project of [short, long]) project.remove();
  }
}
