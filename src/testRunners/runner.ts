/** How Ralph gets each test's result out of one kind of runner, with the check's command as it is. */
import type { TestResult } from './results';

/** For a run that needs only some tests. A runner may run more. */
export interface Selection {
  tests: readonly TestResult[];
  /** Files that hold tests, but none of those. */
  otherFiles: readonly string[];
}

export interface CheckToRead {
  command: string;
  /** The top of the checkout. */
  root: string;
  /** Where the command runs. */
  folder: string;
  /** The variables that it would get without Ralph. */
  env: NodeJS.ProcessEnv;
  /** An empty folder outside the checkout. */
  scratch: string;
  /** A glob of the JUnit files that the project's checks write. */
  junitFiles?: string;
  only?: Selection;
}

/** It follows one run of one check. */
export interface Reader {
  env?: NodeJS.ProcessEnv;
  /** In place of the check's own, for a selection. */
  command?: string;
  /** Gets each line of stdout, and returns what the user would have seen without Ralph. */
  onLine?: (line: string) => string;
  /** After the check has ended. */
  results: () => TestResult[];
  /** A runner began, and ended without a report. */
  isCutShort?: () => boolean;
}

/** Gives nothing where the check cannot be this runner's. */
export type Runner = (check: CheckToRead) => Reader | undefined;

/** A variable of options, with more after the user's own. */
export function withOptions(
  env: NodeJS.ProcessEnv,
  name: string,
  ...options: (string | false | undefined)[]
): NodeJS.ProcessEnv {
  return { [name]: [env[name], ...options].filter(Boolean).join(' ') };
}

/** A path as one word of such a variable. */
export function quoted(path: string): string {
  return JSON.stringify(path.replaceAll('\\', '/'));
}
