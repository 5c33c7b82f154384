/** The steps that set a worktree up. */
import { join, resolve } from 'node:path';
import { statOf } from '../../git/workingFiles';
import { relativePath } from '../../workspace/files';
import { type RepoSession, runLogged } from '../session/session';
import { type AgentLog, quietly } from '../store/transcript';
import { runGitHook, usersHooks } from './gitHooks';
import { inputsText, type Install } from './installs';
import { copyPackages, INSTALL_ENVIRONMENT, installedState, providePackages } from './packages';
import { relocatedEnvironment, type Relocation } from './relocate';
import type { WorktreeState } from './state';
import type { SetUpFailure, Worktree } from './worktree';
import { git } from '../../git/git';
import { headOf } from '../../git/history';

export interface SetUpContext {
  session: RepoSession;
  worktree: Worktree;
  state: WorktreeState;
  relocation: Relocation;
  manifests: readonly string[];
  installs: readonly Install[];
  /** Folders of packages that the user has asked to have copied. */
  copiedPackages: readonly string[];
  commit: string;
  isAfresh: boolean;
  /** The worktree is new. */
  isFirst: boolean;
  log: AgentLog;
}

export interface Step {
  key: string;
  /** All that it depends on. It is asked again once the step has run. */
  inputs(): string;
  /** A failure that `isUsable` is not tried again. */
  run(tell: (what: string) => void): Promise<(SetUpFailure & { isUsable?: boolean }) | undefined>;
}

export async function setUpSteps(context: SetUpContext): Promise<Step[]> {
  const { session, installs, copiedPackages } = context;
  const { setup } = session.settings.worktree;
  const isCopied = ({ packages }: Install): boolean => packages.some((path) => copiedPackages.includes(path));
  return [
    ...copiedPackages.map((path) => copyStep(context, path)),
    ...((await usersHooks(session.checkout)).has('post-checkout') ? [hookStep(context)] : []),
    ...(setup
      ? [configStep(context, setup)]
      : installs.filter((each) => !isCopied(each)).map((each) => installStep(context, each))),
  ];
}

function packagesState({ relocation: { from, to } }: SetUpContext, paths: readonly string[]): string {
  return paths.flatMap((path) => [installedState(from, path), installedState(to, path)]).join('\n');
}

function copyStep(context: SetUpContext, path: string): Step {
  const { relocation, session } = context;
  return {
    key: `copy ${path}`,
    inputs: () => packagesState(context, [path]),
    run: (tell) => copyPackages([path], { relocation, signal: session.signal, tell }).then(() => undefined),
  };
}

/** As in a fresh clone, the hook is told that there was no commit before. */
function hookStep({ session, worktree, commit, log }: SetUpContext): Step {
  return {
    key: 'post-checkout',
    inputs: () => '',
    run: () =>
      runGitHook(
        session,
        worktree,
        quietly(log),
        'post-checkout',
        commit.replace(/./g, '0'),
        commit,
        '1',
      ).then(() => undefined),
  };
}

function installStep(context: SetUpContext, install: Install): Step {
  const { session, relocation, isAfresh } = context;
  const isCache = install.inputs.length === 0 && !install.install;
  return {
    key: `install ${install.packages[0] ?? ''}`,
    inputs: () =>
      isCache ? '' : inputsText(relocation.to, install.inputs) + packagesState(context, install.packages),
    run: (tell) =>
      providePackages(install, {
        relocation,
        signal: session.signal,
        isAfresh,
        tell,
        run: (command, folder) => runSetUpCommand(context, command, join(relocation.to, folder), tell),
      }),
  };
}

function configStep(context: SetUpContext, commands: readonly string[]): Step {
  const { worktree, manifests, state } = context;
  const { root, folder } = worktree;
  const scripts = (
    commands.join(' ').match(/[\w./-]+\.(?:sh|bash|ps1|[cm]?[jt]s|py|rb)\b|\b(?:bin|scripts?)\/[\w-]+/g) ?? []
  )
    .map((name) => relativePath(root, resolve(folder, name)))
    .filter((path) => statOf(root, path)?.isFile());
  return {
    key: 'config',
    inputs: () =>
      [
        ...commands,
        inputsText(root, [...manifests, ...scripts]),
        ...state.outputs.map((path) => installedState(root, path)),
      ].join('\n'),
    async run(tell) {
      for (const command of commands) {
        const failure = await runSetUpCommand(context, command, folder, tell);
        if (failure) return { ...failure, source: 'config' };
      }
      return undefined;
    },
  };
}

async function runSetUpCommand(
  { session, worktree, relocation, log, commit, isFirst }: SetUpContext,
  command: string,
  cwd: string,
  tell: (what: string) => void,
): Promise<Omit<SetUpFailure, 'source'> | undefined> {
  const quiet = quietly(log);
  quiet.line(`$ ${command}`);
  const env = {
    ...INSTALL_ENVIRONMENT,
    ...worktree.env,
    ...relocatedEnvironment(relocation),
    RALPH_CHECKOUT: relocation.from,
  };
  const slow = setTimeout(() => log.line(`Still setting up the worktree: ${command}`), SLOW_MS);
  const grants = (await isUsersOwn(session, commit, isFirst)) ? {} : ({ role: 'check' } as const);
  const { exitCode, excerpt } = await runLogged(session, quiet, { command, cwd, env, grants }).finally(() =>
    clearTimeout(slow),
  );
  if (exitCode === 0) tell(command);
  return exitCode === 0 ? undefined : { command, output: excerpt };
}

/** Private packages need the user's credentials. What an agent has just written does not get them. */
async function isUsersOwn(
  { project, supervisor }: RepoSession,
  commit: string,
  isFirst: boolean,
): Promise<boolean> {
  if (!supervisor.sandbox?.covers('check')) return true;
  const holders = ['for-each-ref', '--count=1', `--contains=${commit}`, 'refs/heads', 'refs/remotes'];
  const isOnBranch = (await git(project.root, holders)) !== '' || (await headOf(project.root)) === commit;
  return isOnBranch && (isFirst || !supervisor.sandbox.hasAgentWorked);
}

const SLOW_MS = 15_000;
