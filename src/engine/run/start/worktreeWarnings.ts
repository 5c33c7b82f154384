import { join } from 'node:path';
import { missingProgramIn } from '../../../agents/choose';
import { formatBytes, listed } from '../../../base/text';
import { git } from '../../../git/git';
import { nulSplit, pathMatcher } from '../../../git/paths';
import type { Settings } from '../../../workspace/settings';
import { isWorthKeeping } from '../../landing/keep';
import type { ProjectContext } from '../../store/journal';
import { findInstalls, MANIFEST } from '../../worktrees/installs';
import { findLacking, otherSetUpHint } from '../../worktrees/lacking';
import type { CheckoutFiles } from '../../worktrees/localFiles';
import { worktreesFolder, worktreesIn } from '../../worktrees/location';
import { freeBytes, measure } from '../../worktrees/mirror';
import { trackedBytes } from '../../worktrees/ownWorktree';
import { lendsCheckout } from '../../worktrees/worktrees';

/** What `doctor` can tell in advance about a worktree. */
export async function worktreeWarnings(
  { project, journal }: ProjectContext,
  { settings, isRalphs }: { settings: Settings; isRalphs: (path: string) => boolean },
  files: CheckoutFiles,
): Promise<string[]> {
  if (lendsCheckout(settings)) return [];
  const { root } = project;
  const manifests = nulSplit(await git(root, ['ls-files', '-z'])).filter((path) => MANIFEST.test(path));
  const installs = settings.worktree.setup
    ? []
    : findInstalls({ root, manifests, project, environments: files.environments, commands: '' });
  const packages = installs.flatMap((install) => install.packages);
  const isThere = pathMatcher([...files.local, ...packages.map((path) => `${path}/`)]);
  // A build makes its own output again.
  const ignored = { ...files, untracked: files.status.ignored.filter(isWorthKeeping) };
  const { likely } = await findLacking(root, ignored, (path) => isThere(path) || isRalphs(path));
  const folder = worktreesFolder(journal.checkout);
  const sizes =
    worktreesIn(folder).length > 0
      ? []
      : await Promise.all(
          installs
            .flatMap((each) => (each.install ? each.packages : []))
            .map((path) => measure(join(root, path))),
        );
  const needed =
    sizes.length > 0 || worktreesIn(folder).length === 0
      ? 2 * sizes.reduce((sum, { bytes }) => sum + bytes, await trackedBytes(journal.checkout))
      : 0;
  const missing = installs.flatMap(({ install }) => (install && missingProgramIn(install)) || []);
  return [
    likely.length > 0 &&
      `A worktree lacks ${listed(likely)}, which git ignores and the project mentions. If the checks need that, name it in .worktreeinclude.`,
    missing.length > 0 &&
      `${listed([...new Set(missing)])} is not installed, so a worktree cannot install its packages.`,
    needed > freeBytes(folder) &&
      `The worktrees need about ${formatBytes(needed)} in ${folder}, and only ${formatBytes(freeBytes(folder))} is free.`,
    otherSetUpHint(project, settings),
  ].flatMap((warning) => (warning ? warning : []));
}
