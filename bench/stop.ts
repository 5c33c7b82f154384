/** How long Stop takes to end an agent that will not go by itself. It reads /proc, so it needs Linux. */
import assert from 'node:assert';
import { accessSync } from 'node:fs';
import { birthOf } from '../src/process/table';
import { retry } from '../test/support/editor/retry';
import { report, timed } from './measure';
import { BenchProject, storiesPrd } from './project';

// Both processes ignore SIGTERM, and one has left the agent's process group.
const STUBBORN_AGENT = `trap '' TERM INT; setsid sleep 600 & echo $$ $! > "$HOME/new"; mv "$HOME/new" "$HOME/pids"; sleep 600`;

const GIVE_UP_MS = 60_000;

export async function stop(): Promise<void> {
  const project = new BenchProject({ 'prd.md': storiesPrd(1) });
  await project.ralph('run', '--detach', '--agent-command', STUBBORN_AGENT);
  await retry(() => accessSync(`${project.home}/pids`), GIVE_UP_MS);
  const pids = project.shell('cat ../pids').trim().split(' ').map(Number);
  const time = await timed(async () => {
    await project.ralph('stop');
    await retry(() => assert.deepStrictEqual(pids.filter(birthOf), []), GIVE_UP_MS);
  });
  report('From "ralph stop" until a background run and its agent have ended', time / 1000, ' s', {
    atMost: 5,
  });
  project.remove();
}
