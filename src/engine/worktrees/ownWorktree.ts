/** A worktree of Ralph's own. It holds what a fresh clone would, plus the user's local files, and lasts between runs. */
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { basename, delimiter, dirname, join, posix, relative } from 'node:path';
import { isSystemError } from '../../base/errors';
import type { Checkout } from '../../git/checkout';
import { hooksIn, readGitConfig } from '../../git/config';
import { git, GitError } from '../../git/git';
import { writeOwnRepository } from '../../git/ownRepository';
import { nulSplit, pathMatcher } from '../../git/paths';
import { changesIn } from '../../git/trees';
import { namesIn, statOf } from '../../git/workingFiles';
import { WorkingTree } from '../../git/workingTree';
import { isInside, readText } from '../../workspace/files';
import { isInCheckout } from '../session/managedPaths';
import type { RepoSession } from '../session/session';
import { NO_LOG } from '../store/transcript';
import { findInstalls, MANIFEST } from './installs';
import { NEVER_COPIED } from './localFiles';
import { stateFolderOf, worktreesIn } from './location';
import { assertRoom, mirror } from './mirror';
import { freePorts, isPortFree } from './ports';
import { linkNeighbours, relocatedEnvironment, relocateText, type Relocation } from './relocate';
import { removeWorktree, worktreeEnvironment } from './remove';
import { SetUp } from './setUp';
import type { Source } from './source';
import { readWorktreeState, type WorktreeState, writeWorktreeState } from './state';
import { checkOutSubmodules } from './submodules';
import { type CheckOutOptions, type SetUpFailure, type Work, Worktree } from './worktree';

/** Caches of build tools that notice by themselves what has changed. They outlast a reset, as packages do. */
const BUILD_CACHES = [
  ...[
    '.turbo',
    '.nx',
    '**/.next/cache',
    '**/.angular/cache',
    '.parcel-cache',
    '.gradle',
    '.mypy_cache',
    '.ruff_cache',
  ],
  ...['.tox', '.nox', '.dart_tool', '.build', '_build', '.zig-cache'],
];

export class OwnWorktree extends Worktree {
  private state: WorktreeState;
  private isOpen = false;
  private lastHead?: string;
  /** Those of the commit that the index holds. */
  private manifests?: string[];
  private readonly relocation: Relocation;
  private readonly setUp: SetUp;

  constructor(
    protected override readonly session: RepoSession,
    private readonly source: Source,
    root: string,
  ) {
    super(session, ownWorkingTree(session.checkout, root));
    this.relocation = { from: session.project.root, to: root };
    this.setUp = new SetUp(session, this);
    this.state = readWorktreeState(root) ?? this.blankState(0);
  }

  get gitDir(): string {
    return join(this.root, '.git');
  }

  get localPaths(): readonly string[] {
    return this.state.localPaths;
  }

  override noteUnsavedWork(holdsWork: boolean): void {
    if (holdsWork !== this.state.holdsWork) this.save({ holdsWork });
  }

  /** A file from outside the checkout gets a place that git overlooks. */
  override pathOf(path: string): string {
    return isInCheckout(path) ? join(this.root, path) : join(this.root, '.git/ralph', basename(path));
  }

  async hooksDir(): Promise<string> {
    const { root, commonDir } = this.session.checkout;
    const { hooksDir } = await readGitConfig(this.session.checkout);
    if (isInside(commonDir, hooksDir)) return join(this.root, '.git/hooks');
    return isInside(root, hooksDir) ? join(this.root, relative(root, hooksDir)) : hooksDir;
  }

  leave(): Promise<void> {
    return Promise.resolve();
  }

  async checkOut(commit: string, options: CheckOutOptions = {}): Promise<SetUpFailure | undefined> {
    if (!this.isOpen) await this.open();
    if (this.state.isWhole && existsSync(this.files.index) && statOf('', this.root)?.isDirectory()) {
      try {
        return await this.reset(commit, options);
      } catch (error) {
        // Whatever is damaged goes with the rest. An error that has another cause comes again.
        if (!(error instanceof GitError || isSystemError(error))) throw error;
      }
    }
    await this.makeAnew(commit);
    return this.reset(commit, options);
  }

  private async open(): Promise<void> {
    this.isOpen = true;
    const stateFolder = stateFolderOf(this.root);
    for (const name of namesIn(stateFolder, '').filter((each) => each.endsWith('.lock')))
      rmSync(join(stateFolder, name));
    if (!this.state.isWhole) return;
    // What the user's own set-up has started may well be listening there.
    const keepsPort =
      this.session.settings.worktree.setup !== undefined || (await isPortFree(this.state.port));
    // The file's time says when the worktree was last used.
    this.save({
      port: keepsPort ? this.state.port : await this.newPort(),
      teardown: this.session.settings.worktree.teardown,
    });
  }

  private newPort(): Promise<number> {
    return freePorts(
      this.root,
      worktreesIn(dirname(this.root)).flatMap((root) => readWorktreeState(root)?.port ?? []),
    );
  }

  private blankState(port: number): WorktreeState {
    const { project, settings } = this.session;
    const [checkout, folder, { teardown }] = [
      project.root,
      relative(project.root, project.folder),
      settings.worktree,
    ];
    return {
      checkout,
      folder,
      port,
      isWhole: false,
      holdsWork: false,
      steps: {},
      outputs: [],
      localPaths: [],
      teardown,
    };
  }

  private save(changes: Partial<WorktreeState>): void {
    writeWorktreeState(this.root, Object.assign(this.state, changes));
  }

  private async makeAnew(commit: string): Promise<void> {
    await removeWorktree(this.session, this.root);
    assertRoom(this.root, await trackedBytes(this.session.checkout));
    this.state = this.blankState(await this.newPort());
    this.save({});
    mkdirSync(this.root, { recursive: true });
    const { entries } = await readGitConfig(this.session.checkout);
    if (
      !entries.some(({ key }) => /^filter\.(?!lfs\.)/.test(key)) ||
      existsSync(join(this.session.checkout.gitDir, 'info/sparse-checkout'))
    )
      return;
    // A filter may be a script of the project's own, which has to be there before the files that need it.
    await this.files.resetIndex(commit);
    const input = await this.files.git(['ls-files', '-z', '--', ':(attr:!filter)']);
    await this.files.git(['checkout-index', '-u', '-z', '--stdin'], { input });
    await this.copyLocalFiles((await this.source.files()).local.filter((path) => !this.isPackages(path)));
  }

  private async reset(commit: string, options: CheckOutOptions): Promise<SetUpFailure | undefined> {
    const {
      head = commit,
      isStaged,
      branch,
      given,
      continues = false,
      setsUpAfresh = false,
      log = NO_LOG,
    } = options;
    const { session, files, root, relocation, source } = this;
    const { seen } = this;
    this.indexAt = this.seen = undefined;
    const [{ local, environments }, manifests] = await Promise.all([
      source.files(),
      this.resetTracked(commit, seen),
    ]);
    const commands = [...source.commands].join(' ');
    const installs = findInstalls({ root, manifests, project: session.project, environments, commands });
    const [copiedPackages, copied] = [
      local.filter((path) => this.isPackages(path)).map((path) => path.replace(/\/$/, '')),
      local.filter((path) => !this.isPackages(path)),
    ];
    const packages = [...installs.flatMap((each) => each.packages), ...copiedPackages];
    const localPaths = (): string[] => [
      ...new Set([...copied, ...packages.map((path) => `${path}/`), ...this.state.outputs]),
    ];

    const hasSameLocals = (): boolean => localPaths().join() === this.localPaths.join();
    if (seen?.rest !== 'nothing' || !hasSameLocals()) await clean(files, localPaths(), continues);
    await this.writeGitFolder(commit, branch);
    mkdirSync(this.folder, { recursive: true });
    this.env = worktreeEnvironment(root, this.state);
    let failure: SetUpFailure | undefined;
    if (!options.isForGitAlone && (!continues || head !== this.lastHead || !this.state.isWhole)) {
      this.lastHead = head;
      await checkOutSubmodules(files, (tree, inner) =>
        tree.resetFiles(inner).then(() => clean(tree, [], false)),
      );
      // The user's own files come last, so that they beat a set-up's `cp .env.example .env`.
      await this.setUp.restoreOutputs(this.state);
      await this.copyLocalFiles(copied);
      linkNeighbours(commands, this.state.folder, relocation);
      for (const path of manifests)
        linkNeighbours(readText(join(root, path)) ?? '', posix.dirname(path), relocation);
      const context = {
        session,
        worktree: this,
        state: this.state,
        relocation,
        manifests,
        installs,
        copiedPackages,
      };
      failure = await this.setUp.run(
        { ...context, commit, isAfresh: setsUpAfresh, isFirst: !this.state.isWhole, log },
        localPaths(),
      );
    }
    if (!this.state.isWhole || !hasSameLocals()) this.save({ isWhole: true, localPaths: localPaths() });

    if (head !== commit) {
      this.manifests = undefined;
      if (!isStaged) await files.resetIndex(head);
      await this.writeGitFolder(head, branch);
    }
    this.indexAt = isStaged ? commit : head;
    this.give(given);
    const isPython =
      environments.length === 0 && manifests.some((path) => /(?:pyproject\.toml|setup\.py)$/.test(path));
    this.env = { ...(await this.relocatedEnvironment(isPython)), ...this.env };
    return failure;
  }

  /** Returns the commit's manifests. A large repository takes long to read, so what has been `seen` is not read again. */
  private async resetTracked(commit: string, seen: Work | undefined): Promise<string[]> {
    const { files } = this;
    const changes =
      seen && seen.rest !== 'edits'
        ? await changesIn(this.session.project.root, { from: seen.tree, to: commit })
        : undefined;
    await (changes ? files.restoreFiles(commit, changes) : files.resetFiles(commit));
    const isManifest = (path: string): boolean => MANIFEST.test(path);
    // Whatever was recorded since the last reset may be a manifest too.
    if (
      !this.manifests ||
      !changes ||
      seen?.paths.some(isManifest) ||
      changes.some(({ path }) => isManifest(path))
    )
      this.manifests = nulSplit(await files.git(['ls-files', '-z'])).filter(isManifest);
    return this.manifests;
  }

  private isPackages(path: string): boolean {
    return (
      /(?:^|\/)node_modules\/?$/.test(path) || existsSync(join(this.relocation.from, path, 'pyvenv.cfg'))
    );
  }

  private async writeGitFolder(commit: string, branch: string | undefined): Promise<void> {
    const { checkout, signal } = this.session;
    await writeOwnRepository(this.files, { commit, branch }, await this.source.refs());
    const { hooksDir } = await readGitConfig(checkout);
    if (isInside(checkout.commonDir, hooksDir) && hooksIn(hooksDir).length > 0)
      await mirror(hooksDir, await this.hooksDir(), {
        signal,
        relocation: this.relocation,
        skips: /\.sample$/,
      });
  }

  private async copyLocalFiles(paths: readonly string[]): Promise<void> {
    const {
      root,
      relocation,
      session: { signal },
    } = this;
    // The commit may have begun to track one of them.
    const tracked =
      paths.length > 0
        ? nulSplit(await this.files.git(['--literal-pathspecs', 'ls-files', '-z', '--', ...paths]))
        : [];
    for (const path of paths.filter((each) => !tracked.some(pathMatcher([each]))))
      await mirror(join(relocation.from, path), join(root, path), {
        signal,
        relocation,
        skips: NEVER_COPIED,
      });
  }

  private async relocatedEnvironment(isPython: boolean): Promise<NodeJS.ProcessEnv> {
    const env = relocatedEnvironment(this.relocation);
    const editable = isPython ? await this.source.editableFolders() : [];
    const imports = [
      ...editable.map((path) => relocateText(path, this.relocation)),
      env.PYTHONPATH ?? process.env.PYTHONPATH,
    ];
    return {
      ...env,
      ...(editable.length > 0 && { PYTHONPATH: imports.filter(Boolean).join(delimiter) }),
      POETRY_VIRTUALENVS_IN_PROJECT: 'true',
    };
  }
}

/** Its files were all written here, so their executable bits count even where those in the checkout do not. */
export function ownWorkingTree(repository: Checkout, root: string): WorkingTree {
  const settings =
    process.platform === 'win32' ? ['-c', 'core.longpaths=true'] : ['-c', 'core.fileMode=true'];
  return new WorkingTree(repository, root, join(stateFolderOf(root), 'index'), settings);
}

async function clean(tree: WorkingTree, spared: readonly string[], sparesIgnored: boolean): Promise<void> {
  const patterns = [
    ...BUILD_CACHES,
    ...spared.map((path) => `/${path.replace(/\/$/, '').replace(/[\\*?[ ]/g, '\\$&')}`),
    ...(sparesIgnored ? ['node_modules', '.venv', '.env', '.env.*'] : []),
  ];
  await tree.git([
    'clean',
    '-dq',
    sparesIgnored ? '-f' : '-ffx',
    ...patterns.map((pattern) => `--exclude=${pattern}`),
  ]);
}

/** From the user's index, which knows the size of each file that they have checked out. */
export async function trackedBytes({ root }: Checkout): Promise<number> {
  let bytes = 0;
  const onOutput = (piece: Buffer): undefined => {
    for (const [, size] of piece.toString('latin1').matchAll(/^ {2}size: (\d+)/gm)) bytes += Number(size);
  };
  await git(root, ['ls-files', '--debug'], { onOutput });
  return bytes;
}
