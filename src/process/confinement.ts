/** What `runCommand` needs of a sandbox. */

export type Command = string | readonly [string, ...string[]];

export interface Grants {
  /** What the command is. The user's own, such as a hook, has no role. */
  role?: 'agent' | 'agent-command' | 'check';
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
  /** Gets what the command prints. */
  watch?: (text: string) => void;
  /** Called once all its processes have ended. Returns a remedy for each refusal that it has complained of. */
  finish?: () => string[];
}

export interface Unconfined {
  command: Command;
  env: NodeJS.ProcessEnv;
  cwd: string;
  grants: Grants;
}

export interface Confinement {
  /** From then on the sandbox never gives way. */
  hasAgentWorked: boolean;
  /** Whether a command in this role would be confined now. */
  covers(role: Grants['role']): boolean;
  confine(launch: Unconfined): Promise<Launch>;
}
