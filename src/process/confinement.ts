/** What `runCommand` needs of a sandbox. */

export type Command = string | readonly [string, ...string[]];

export interface Grants {
  write?: readonly string[];
  /** Files among those that stay as they are. */
  keep?: readonly string[];
  hosts?: readonly string[];
  /** Credentials in the environment that the command needs. */
  variables?: readonly string[];
  /** It is a git hook, which may stage and stash. */
  usesGit?: boolean;
}

export interface Launch {
  command: Command;
  env: NodeJS.ProcessEnv;
  /** Called once the command and all its processes have ended. */
  finish?: () => void;
}

export interface Confinement {
  confine(launch: Launch & { cwd: string; grants?: Grants }): Promise<Launch>;
}
