/** How long Stop takes to end an agent that will not go by itself. It reads /proc, so it needs Linux. */
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { birthOf } from '../src/process/table';
import { report, timed } from './measure';
import { BenchProject, storiesPrd } from './project';

// Both processes ignore SIGTERM, and one has left the agent's process group.
const STUBBORN_AGENT = `trap '' TERM INT; setsid sleep 600 & echo $$ $! > "$HOME/new"; mv "$HOME/new" "$HOME/pids"; sleep 600`;

async function until(isTrue: () => boolean): Promise<void> {
  while (!isTrue()) await sleep(10);
}

export async function stop(): Promise<void> {
  const project = new BenchProject({ 'prd.md': storiesPrd(1) });
  await project.ralph('run', '--detach', '--agent-command', STUBBORN_AGENT);
  await until(() => existsSync(`${project.home}/pids`));
  const pids = project.shell('cat ../pids').trim().split(' ').map(Number);
  const time = await timed(async () => {
    await project.ralph('stop');
    await until(() => pids.every((pid) => birthOf(pid) === undefined));
  });
  report('From "ralph stop" until a background run and its agent have ended', time / 1000, ' s', {
    atMost: 5,
  });
  project.remove();
}
