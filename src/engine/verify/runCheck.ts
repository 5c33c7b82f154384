/** One run of one check, with each test's result where Ralph can read them. */
import { basename } from 'node:path';
import { TestCounter } from '../../testRunners/countTests';
import type { TestResult } from '../../testRunners/results';
import type { Selection } from '../../testRunners/runner';
import { type RepoSession, runLogged, type WorkingFolder } from '../checkout/session';
import type { AgentLog } from '../store/transcript';

export interface CheckOutput {
  exitCode?: number;
  timedOut: boolean;
  /** Its end. */
  output: string;
  tests: TestResult[];
  /** A runner began, and ended without a report. */
  isCutShort?: boolean;
  /** Its output names one of the files that Ralph counts with. */
  blamesCounting?: boolean;
}

/** By command. */
export type Suite = ReadonlyMap<string, CheckOutput>;

export const NO_LOG: AgentLog = { write: () => undefined, line: () => undefined };

export async function runUncounted(
  session: RepoSession,
  { folder }: WorkingFolder,
  log: AgentLog,
  command: string,
): Promise<CheckOutput> {
  return { ...(await runLogged(session, log, { command, cwd: folder })), tests: [] };
}

export async function runCounted(
  session: RepoSession,
  { root, folder }: WorkingFolder,
  log: AgentLog,
  command: string,
  { only, env }: { only?: Selection; env?: NodeJS.ProcessEnv } = {},
): Promise<CheckOutput> {
  const counter = new TestCounter({ command, root, folder, only, junitFiles: session.settings.testResults });
  try {
    const result = await runLogged(session, log, {
      command: counter.command,
      cwd: folder,
      env: { CI: '1', ...counter.env, ...env },
      filterStdout: (text) => counter.read(text),
    });
    const blamesCounting = result.output.includes(basename(counter.scratch));
    return { ...result, tests: counter.results(), isCutShort: counter.isCutShort, blamesCounting };
  } finally {
    counter.dispose();
  }
}

export function testsOf(suite: Suite): TestResult[] {
  return [...suite.values()].flatMap(({ tests }) => tests);
}
