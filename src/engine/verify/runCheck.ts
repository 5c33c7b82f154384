/** One run of one check, with each test's result where Ralph can read them. */
import { basename, join } from 'node:path';
import { TestCounter } from '../../testRunners/countTests';
import type { TestResult } from '../../testRunners/results';
import type { Selection } from '../../testRunners/runner';
import { scriptsIn, scriptsRunBy } from '../../workspace/checks';
import { readText } from '../../workspace/files';
import { type LoggedResult, type RepoSession, runLogged, type WorkingFolder } from '../session/session';
import type { AgentLog } from '../store/transcript';
import { relocateWords } from '../worktrees/relocate';

export interface CheckOutput extends LoggedResult {
  tests: TestResult[];
  /** A runner began, and ended without a report. */
  isCutShort?: boolean;
  /** Its output names one of the files that Ralph counts with. */
  blamesCounting?: boolean;
}

/** By command. */
export type Suite = ReadonlyMap<string, CheckOutput>;

export function hasFailed({ exitCode }: LoggedResult): boolean {
  return exitCode !== 0;
}

export async function runUncounted(
  session: RepoSession,
  place: WorkingFolder,
  log: AgentLog,
  command: string,
): Promise<CheckOutput> {
  const options = { command: commandIn(session, place, command), cwd: place.folder, env: place.env };
  return { ...(await runLogged(session, log, { ...options, grants: { role: 'check' } })), tests: [] };
}

export async function runCounted(
  session: RepoSession,
  place: WorkingFolder,
  log: AgentLog,
  command: string,
  { only, timeoutSeconds }: { only?: Selection; timeoutSeconds?: number } = {},
): Promise<CheckOutput> {
  const { root, folder, env } = place;
  const counter = new TestCounter({
    command: commandIn(session, place, command),
    root,
    folder,
    env: { ...process.env, ...env },
    only,
    junitFiles: session.settings.testResults,
  });
  try {
    const result = await runLogged(session, log, {
      command: counter.command,
      cwd: folder,
      env: { ...env, ...counter.env },
      timeoutSeconds,
      grants: { role: 'check', write: [counter.scratch] },
      filterStdout: (text) => counter.read(text),
    });
    const blamesCounting = result.output.includes(basename(counter.scratch));
    return { ...result, tests: counter.results(), isCutShort: counter.isCutShort, blamesCounting };
  } finally {
    counter.dispose();
  }
}

/** A check that names the checkout's path would test the user's files. */
function commandIn({ project }: RepoSession, { root }: WorkingFolder, command: string): string {
  return relocateWords(command, { from: project.root, to: root });
}

export function testsOf(suite: Suite): TestResult[] {
  return [...suite.values()].flatMap(({ tests }) => tests);
}

/** These commands, and the scripts of package.json that they run. */
export function scriptTexts({ folder }: WorkingFolder, commands: readonly string[]): string[] {
  const scripts = scriptsIn(readText(join(folder, 'package.json')));
  return commands.flatMap((command) => [
    command,
    ...Array.from(scriptsRunBy(scripts, command), (name) => scripts[name] ?? ''),
  ]);
}
