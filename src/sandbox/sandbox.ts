/** Decides which commands are confined, and how. docs/sandbox.md says what they may do. */
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Confinement, Grants, Launch, Unconfined } from '../process/confinement';
import { accessFor } from './access';
import { withBubblewrap } from './bubblewrap';
import { hiddenCredentials } from './credentials';
import { packageHosts, packageVariables } from './packages';
import { describeRefusal, type Refusal, RefusalWatch } from './refusals';
import { withRuntime } from './runtime';
import { join } from 'node:path';
import type { SandboxMode, SandboxLists } from '../workspace/configSchema';
import type { Project } from '../workspace/project';
import { configuredPath } from './configuredPath';

export interface SandboxOptions {
  project: Project;
  mode: Exclude<SandboxMode, 'off'>;
  /** Nobody has asked for it, so it gives way where it would keep a run from starting. */
  isDefault: boolean;
  /** From the config. Paths may start with `~`, or at the project. */
  extra: SandboxLists;
  /** Gives a temporary folder that goes with the run. */
  scratch: () => string;
  onRefusal: (message: string, story: string | undefined) => void;
}

const lifted = new AsyncLocalStorage<true>();

/** Runs commands of `work` outside the sandbox, unless the user has asked for the full one. */
export function outsideSandbox<T>(work: () => Promise<T>): Promise<T> {
  return lifted.run(true, work);
}

export class Sandbox implements Confinement {
  hasAgentWorked = false;
  /** It has given way, and only keeps the credentials for pushing from the agents. */
  isDropped = false;
  private hosts?: Promise<string[]>;
  private jobs = 0;

  constructor(private readonly options: SandboxOptions) {}

  get mayGiveWay(): boolean {
    return this.options.isDefault && !this.isDropped && !this.hasAgentWorked;
  }

  covers(role: Grants['role']): boolean {
    if (this.options.mode === 'full') return true;
    return !this.isDropped && !lifted.getStore() && (role === 'agent' || role === 'check');
  }

  async confine(given: Unconfined): Promise<Launch> {
    const { project, mode, extra, scratch } = this.options;
    const { role, variables = [] } = given.grants;
    const isCovered = this.covers(role);
    const credentials = hiddenCredentials(extra.read.map((name) => configuredPath(project, name)));
    // An agent's login may rest on a cloud's credentials, but never on those for pushing.
    const isHidden = isCovered ? credentials.isHidden : role?.startsWith('agent') && credentials.isForPushing;
    const shown = Object.entries(given.env).filter(
      ([name]) => !isHidden || !isHidden(name) || variables.includes(name),
    );
    const launch = { ...given, env: Object.fromEntries(shown) };
    if (!isCovered) return launch;

    const access = await accessFor(this.options, launch, credentials.paths);
    const hosts =
      mode === 'full'
        ? [...(await (this.hosts ??= packageHosts())), ...extra.hosts, ...(given.grants.hosts ?? [])]
        : undefined;
    Object.assign(launch.env, packageVariables(launch.cwd));
    const confined =
      mode === 'files' && process.platform === 'linux'
        ? withBubblewrap(launch, access)
        : withRuntime(launch, access, join(scratch(), String(++this.jobs)), hosts);
    const watch = new RefusalWatch(access, mode);
    return {
      ...confined,
      watch: (text) => watch.read(text),
      finish: () => {
        access.finish?.();
        const refusals = watch.refusals(confined.finish?.() ?? []);
        const describe = (refusal: Refusal): string => describeRefusal(refusal, mode);
        for (const refusal of refusals) this.options.onRefusal(describe(refusal), given.env.RALPH_STORY_ID);
        return refusals.filter(({ kind, isMentioned }) => isMentioned && kind !== 'protected').map(describe);
      },
    };
  }
}
