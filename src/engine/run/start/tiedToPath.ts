import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError, unlessSystemError } from '../../../base/errors';
import { listed } from '../../../base/text';
import { git } from '../../../git/git';
import { scriptsIn, scriptsRunBy } from '../../../workspace/checks';
import { readText } from '../../../workspace/files';
import type { Project } from '../../../workspace/project';
import { relocateWords } from '../../worktrees/relocate';
import { allWorktreesDir } from '../../../workspace/userState';

/** A committed path into the checkout would have a worktree's checks pass on the user's files, and not on the story's. */
export async function tiedToPath(
  { root, folder }: Project,
  checks: readonly string[],
): Promise<RalphError[]> {
  const isHere = (text: string): boolean =>
    relocateWords(text, { from: root, to: allWorktreesDir() }) !== text;
  const listing = await git(root, ['ls-files', '-z', '--stage']);
  const links = Array.from(
    listing.matchAll(/(?<=^|\0)120000 \w+ \d\t([^\0]+)/g),
    ([, path = '']) => path,
  ).filter((path) => isHere(unlessSystemError(() => readlinkSync(join(root, path))) ?? ''));
  const scripts = scriptsIn(readText(join(folder, 'package.json')));
  const named = checks
    .flatMap((check) => [...scriptsRunBy(scripts, check)])
    .filter((name) => isHere(scripts[name] ?? ''));
  const culprits = [
    ...links.map((path) => `the link ${path}`),
    ...new Set(named.map((name) => `the script "${name}"`)),
  ];
  const message = `A worktree would lead back into your checkout through ${listed(culprits)}. Make that path relative and commit it, or set "isolation": "none" in the config.`;
  return culprits.length > 0 ? [new RalphError(message)] : [];
}
