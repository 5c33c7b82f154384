import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { findOnPath } from '../../workspace/programs';
import type { RunOutcome } from '../protocol/values';
import { runLogged } from '../session/session';
import { notice } from '../store/journal';
import { inStep } from '../store/step';
import type { Transcript } from '../store/transcript';
import type { Run } from './context';

export type HookName = 'on-start' | 'on-complete' | 'on-finish' | 'on-attention';

export interface HookCall {
  cwd: string;
  env: NodeJS.ProcessEnv;
  log: Transcript;
  signal?: AbortSignal;
}

/** Runs a hook as it stood when the run began. One that fails is reported, and stops nothing. */
export async function runHook(run: Run, name: HookName, { cwd, env, log, signal }: HookCall): Promise<void> {
  const script = run.templates.hooks.get(name);
  if (script === undefined) return;
  const folder = mkdtempSync(join(tmpdir(), 'ralph-'));
  const path = join(folder, `${name}.sh`);
  try {
    writeFileSync(path, script);
    log.line(`$ ${name}.sh`);
    const shell = /^#!.*\b(bash|zsh)\b/.exec(script)?.[1] ?? 'sh';
    const { exitCode } = await runLogged(run, log, {
      command: [findShell(shell), path],
      cwd,
      env: { ...env, RALPH_CHECKOUT: run.project.root },
      signal: signal ?? run.signal,
    });
    if (exitCode !== 0)
      notice(
        run,
        `The hook ${name}.sh failed${exitCode === undefined ? '' : ` with code ${exitCode}`}. That does not affect the run.`,
      );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Git for Windows brings a shell, but leaves it off the PATH. */
function findShell(name: string): string {
  const git = process.platform === 'win32' ? findOnPath('git') : undefined;
  return (git && findOnPath(name, join(git, '../../bin'))) ?? name;
}

export async function runFinishHook(run: Run, prd: string, outcome: RunOutcome): Promise<void> {
  if (!run.templates.hooks.has('on-finish')) return;
  const env = {
    RALPH_RUN_ID: run.id,
    RALPH_PRD_PATH: resolve(run.project.root, prd),
    RALPH_OUTCOME: outcome,
  };
  // It runs after a stop too, so the run's own signal must not end it.
  const { signal } = new AbortController();
  await inStep(run, prd, 'Hook', (log) =>
    runHook(run, 'on-finish', { cwd: run.project.folder, env, log, signal }),
  );
}
