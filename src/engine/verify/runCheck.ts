/** One run of one check, with each test's result where Ralph can read them. */
import { existsSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { TestCounter } from '../../testRunners/countTests';
import type { TestResult } from '../../testRunners/results';
import type { Selection } from '../../testRunners/runner';
import { type LoggedResult, type RepoSession, runLogged, type WorkingFolder } from '../checkout/session';
import type { AgentLog } from '../store/transcript';

export interface CheckOutput extends LoggedResult {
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
  place: WorkingFolder,
  log: AgentLog,
  command: string,
): Promise<CheckOutput> {
  return {
    ...(await runLogged(session, log, { command, cwd: place.folder, env: checkEnvironment(session, place) })),
    tests: [],
  };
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
      env: { ...checkEnvironment(session, { root, folder }), ...counter.env, ...env },
      grants: { write: [counter.scratch] },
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

/** In a worktree, a Python package that is installed as editable would be the one in the user's checkout. */
function checkEnvironment({ project }: RepoSession, { root, folder }: WorkingFolder): NodeJS.ProcessEnv {
  const source = join(folder, 'src');
  const isPackage =
    root !== project.root &&
    existsSync(source) &&
    ['pyproject.toml', 'setup.py'].some((name) => existsSync(join(folder, name)));
  return {
    CI: '1',
    ...(isPackage && { PYTHONPATH: [source, process.env.PYTHONPATH].filter(Boolean).join(delimiter) }),
  };
}
