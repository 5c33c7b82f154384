/**
 * Confines one command. sandbox-runtime keeps its settings for a whole process, and guards files in that
 * process's folder with placeholders. Here that is the job's own folder, so none ever appears in a project.
 */
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { messageOf, unlessSystemError } from '../base/errors';
import { listProcesses } from '../process/table';
import type { Job } from './job';
import { INSIDE_MARK, JOB_FILE, REFUSALS_FILE } from './job';

const CANNOT_START = 125;

async function confine(): Promise<number> {
  const { config, script } = JSON.parse(readFileSync(JOB_FILE, 'utf8')) as Job;
  await SandboxManager.initialize(config, undefined, true);
  const { argv, env } = await SandboxManager.wrapWithSandboxArgv(script);
  const [program = '', ...args] = argv;
  const child = spawn(program, args, { env, stdio: 'inherit' });

  // An agent that is told to end still needs the proxy for its last words.
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.removeAllListeners(signal).on(signal, () => passOn(signal));
  const [code] = (await once(child, 'exit')) as [number | null];
  const refusals = SandboxManager.getSandboxViolationStore().getViolations();
  writeFileSync(REFUSALS_FILE, JSON.stringify(refusals.map(({ line }) => line)));
  await SandboxManager.reset();
  return code ?? 1;
}

function passOn(signal: NodeJS.Signals): void {
  const all = listProcesses();
  const below = [process.pid];
  for (const parent of below)
    for (const each of all.filter((entry) => entry.parent === parent))
      if (each.hasMark(INSIDE_MARK)) unlessSystemError(() => process.kill(each.pid, signal));
      else below.push(each.pid);
}

process.chdir(process.argv[2] ?? '');
confine().then(
  (code) => process.exit(code),
  (error: unknown) => {
    console.error(`The sandbox could not start: ${messageOf(error)}`);
    process.exit(CANNOT_START);
  },
);
