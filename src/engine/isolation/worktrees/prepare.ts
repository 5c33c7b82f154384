/** Gives a worktree what git does not: ignored files, git hooks and installed packages. */
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Checkout } from '../../../git/checkout';
import { git, unlessRefused } from '../../../git/git';
import { readStatus } from '../../../git/status';
import { isInside, relativePath } from '../../../workspace/files';
import { installsFor, lockfilesText } from '../../../workspace/lockfiles';
import { type RepoSession, runLogged } from '../../checkout/session';
import { RunEnd } from '../../protocol/outcome';
import { noticeOnce } from '../../store/journal';
import { inStep } from '../../store/step';

function folderIn({ project }: RepoSession, { checkout }: Worktree): string {
  return join(checkout.root, relative(project.root, project.folder));
}

export async function copyLocalFiles(session: RepoSession, worktree: Worktree): Promise<void> {
  const { root } = session.project;
  // Husky keeps its hooks in an ignored folder, without which git would silently run none.
  const hooks = await unlessRefused(
    git(root, ['config', '--type=path', 'core.hooksPath'], { settings: 'as-configured' }),
  );
  const paths = [
    ...(hooks && !isAbsolute(hooks) ? [resolve(root, hooks)] : []),
    ...(await pathsToCopy(session)),
  ];
  for (const path of paths.filter((each) => each !== root && existsSync(each))) {
    if (!isInside(root, path))
      throw new RunEnd(
        'not-started',
        `"worktree.copy" names ${path}, which is outside the repository. Remove it from the config.`,
      );
    cpSync(path, join(worktree.checkout.root, relative(root, path)), {
      recursive: true,
      force: false,
      verbatimSymlinks: true,
    });
  }
  linkVirtualEnvironment(session, worktree);
}

async function pathsToCopy({ project, settings }: RepoSession): Promise<string[]> {
  const { copy } = settings.worktree;
  const globs = copy.filter((name) => name.includes('*'));
  const ignored =
    globs.length > 0
      ? (await readStatus(project.root)).ignored.map((path) => resolve(project.root, path))
      : [];
  const matched = ignored.filter((path) =>
    picomatch.isMatch(relativePath(project.folder, path), globs, { dot: true }),
  );
  return [...copy.map((name) => resolve(project.folder, name)), ...matched];
}

function setupSteps(session: RepoSession, worktree: Worktree): { command: string; folder: string }[] {
  const { setup, copy } = session.settings.worktree;
  const folder = folderIn(session, worktree);
  if (setup) return setup.map((command) => ({ command, folder }));
  return copy.some((name) => /\bnode_modules\b|\.venv\b/.test(name))
    ? []
    : installsFor(folder, worktree.checkout.root);
}

/** It runs again whenever a lockfile has changed, as when another story has added a package. */
export function needsSetup(session: RepoSession, worktree: Worktree): boolean {
  return (
    setupSteps(session, worktree).length > 0 &&
    worktree.setUpFor !== lockfilesText(folderIn(session, worktree), worktree.checkout.root)
  );
}

export async function runSetup(session: RepoSession, worktree: Worktree, prd: string): Promise<void> {
  if (!needsSetup(session, worktree)) return;
  await inStep(session, prd, 'Setting up a worktree', async (log) => {
    for (const { command, folder } of setupSteps(session, worktree)) {
      log.line(`$ ${command}`);
      if ((await runLogged(session, log, { command, cwd: folder })).exitCode === 0) continue;
      if (session.settings.worktree.setup)
        throw new RunEnd(
          'failed',
          `"${command}" failed in a worktree. Fix it, or change "worktree.setup" in the config.`,
        );
      noticeOnce(
        session,
        `"${command}" failed in a worktree, so the checks may lack their packages there. To use another command, set "worktree.setup" in the config.`,
        { code: 'setup-failed' },
      );
    }
  });
  worktree.setUpFor = lockfilesText(folderIn(session, worktree), worktree.checkout.root);
}

/** A virtual environment that no lockfile describes cannot be made again, so the worktree uses the user's. */
function linkVirtualEnvironment(session: RepoSession, worktree: Worktree): void {
  const [own, link] = [session.project.folder, folderIn(session, worktree)].map((folder) =>
    join(folder, '.venv'),
  ) as [string, string];
  const isDescribed = setupSteps(session, worktree).some(({ command }) => /^(?:uv|poetry) /.test(command));
  if (!session.settings.worktree.setup && !isDescribed && existsSync(own) && !existsSync(link))
    symlinkSync(own, link, 'junction');
}

export interface Worktree {
  /** Also the slot of its recovery record. */
  name: string;
  checkout: Checkout;
  /** The lockfiles for which set-up last ran. */
  setUpFor?: string;
}
