/** The user's files that no commit has, and that a worktree gets a copy of. */
import { existsSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import picomatch from 'picomatch';
import { RalphError } from '../../base/errors';
import { readGitConfig } from '../../git/config';
import { git } from '../../git/git';
import { nulSplit, pathMatcher } from '../../git/paths';
import { ignoredAmong, isNeverTracked, readStatus, type Status } from '../../git/status';
import { namesIn, statOf } from '../../git/workingFiles';
import { isInside, relativePath } from '../../workspace/files';
import type { Project } from '../../workspace/project';
import type { Settings } from '../../workspace/settings';
import type { ProjectContext } from '../store/journal';
import { learnSecretsIn } from '../../git/secretFiles';

const ENV_FILES = String.raw`\.env(?:\..+)?|.+\.env|\.envrc|\.dev\.vars`;
const AGENT_FILES = String.raw`(?:AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md|\.cursorrules|\.mcp\.json|opencode\.jsonc?|copilot-instructions\.md`;
const AGENT_FOLDERS = String.raw`\.(?:agents|amp|claude|codex|cursor|gemini|opencode|github\/instructions|bundle)\/.*`;
const TOOL_FILES = String.raw`\.npmrc|\.yarnrc(?:\.yml)?|\.tool-versions|\.(?:python|node|ruby)-version|\.nvmrc|\.?mise\.local\.toml|local\.properties`;
// An editable install of a Python package writes these among its source.
const PYTHON_METADATA = String.raw`_version\.py|[^/]+\.egg-info\/`;
const COPIED_UNASKED = new RegExp(
  `(?:^|/)(?:${[ENV_FILES, AGENT_FILES, AGENT_FOLDERS, TOOL_FILES, PYTHON_METADATA].join('|')})$`,
  'i',
);

/** Other tools keep whole checkouts of their own in an agent's folder. */
export const NEVER_COPIED = /(?:^|\/)\.[\w-]+\/worktrees(?:\/|$)/;
const INSTALLED = /(?:^|\/)(?:node_modules|site-packages)\/./;

export interface CheckoutFiles {
  status: Status;
  /** The ignored and the untracked paths. Folders end in a slash. */
  untracked: string[];
  /** Those that a worktree gets. */
  local: string[];
  /** The folders of Python's virtual environments. */
  environments: string[];
}

export async function readCheckoutFiles(
  { project, journal }: ProjectContext,
  settings: Settings,
): Promise<CheckoutFiles> {
  const { root } = project;
  const [status, included, { hooksDir }] = await Promise.all([
    readStatus(root),
    includedFiles(root),
    readGitConfig(journal.checkout),
  ]);
  const untracked = [
    ...status.ignored,
    ...status.unstaged.flatMap(({ path, kind }) => (kind === 'added' ? path : [])),
  ];
  learnSecretsIn(root, untracked);
  const environments = untracked
    .map((path) => path.replace(/\/(?:pyvenv\.cfg)?$/, ''))
    .filter((path) => existsSync(join(root, path, 'pyvenv.cfg')));
  const isInEnvironment = pathMatcher(environments.flatMap((path) => [path, `${path}/`]));
  // A file that git would commit is the user's uncommitted work, and no local file.
  const unasked = [...new Set([...status.ignored, ...untracked.filter(isNeverTracked)])].filter(
    (path) => COPIED_UNASKED.test(path) && !INSTALLED.test(path) && !isInEnvironment(path),
  );
  // Husky keeps its hooks in an ignored folder, without which git would silently run none.
  const hooks = status.ignored.filter(
    (path) => isInside(hooksDir, join(root, path)) || isInside(join(root, path), hooksDir),
  );
  const local = [...unasked, ...hooks, ...included, ...configuredFiles(project, settings, untracked)];
  return {
    status,
    untracked,
    environments,
    local: [...new Set(local)].filter((path) => !NEVER_COPIED.test(path)),
  };
}

/** What `.worktreeinclude` names, as far as git ignores it. */
async function includedFiles(root: string): Promise<string[]> {
  const name = namesIn(root, '').find((each) => each.toLowerCase() === '.worktreeinclude');
  if (!name) return [];
  const named = nulSplit(
    await git(root, ['ls-files', '-z', '--others', '--ignored', '--directory', `--exclude-from=${name}`]),
  );
  // Git also lists an untracked folder whose files all match, even if it ignores only some of them.
  const ignored = new Set(await ignoredAmong(root, named));
  const folders = named
    .filter((path) => path.endsWith('/') && !ignored.has(path))
    .map((path) => `:(literal)${path}`);
  const inner =
    folders.length > 0
      ? await git(root, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--', ...folders])
      : '';
  const isInListed = pathMatcher([...ignored].filter((path) => path.endsWith('/')));
  return [...ignored, ...nulSplit(inner)].filter((path) => !isInListed(posix.dirname(path) + '/'));
}

function configuredFiles(
  { root, folder }: Project,
  { worktree: { copy } }: Settings,
  untracked: readonly string[],
): string[] {
  const isTracked = (path: string): boolean =>
    !pathMatcher(untracked)(path) && !pathMatcher(untracked)(`${path}/`);
  return copy.flatMap((name) => {
    if (!isInside(root, resolve(folder, name)))
      throw new RalphError(
        `"worktree.copy" names ${name}, which is outside the repository. Remove it from the config.`,
      );
    const path = relativePath(root, resolve(folder, name));
    if (!name.includes('*') && !isTracked(path))
      return statOf(root, path) ? [statOf(root, path)?.isDirectory() ? `${path}/` : path] : [];
    // As in .gitignore, a name without a slash counts at any depth.
    const matches = picomatch([path, `${path}/**`, ...(name.includes('/') ? [] : [`**/${name}`])], {
      dot: true,
    });
    return untracked.filter((each) => matches(each.replace(/\/$/, '')));
  });
}
