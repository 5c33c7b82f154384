/** Fills a worktree's submodules from the user's own, which also have their unpushed commits. */
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../../base/errors';
import { checkoutAt } from '../../git/checkout';
import { resolveCommit } from '../../git/history';
import { readRefs, writeOwnRepository } from '../../git/ownRepository';
import { namesIn } from '../../git/workingFiles';
import { WorkingTree } from '../../git/workingTree';
import { hashOf } from '../../workspace/userState';

/** One that the user has not checked out stays empty, as it is in their checkout. */
export async function checkOutSubmodules(
  parent: WorkingTree,
  reset: (tree: WorkingTree, commit: string) => Promise<void>,
): Promise<void> {
  if (!existsSync(join(parent.root, '.gitmodules'))) return;
  const entries = await parent.git(['ls-files', '--stage', '-z']);
  for (const [, commit = '', path = ''] of entries.matchAll(/(?<=^|\0)160000 (\w+) 0\t([^\0]+)/g)) {
    const [root, repository] = [join(parent.root, path), checkoutAt(join(parent.repository.root, path))];
    if (!repository) {
      for (const name of namesIn(root, '')) rmSync(join(root, name), { recursive: true, force: true });
      continue;
    }
    if (!(await resolveCommit(repository.root, commit)))
      throw new RalphError(
        `The submodule ${path} lacks the commit ${commit.slice(0, 7)}. Run "git submodule update --recursive".`,
      );
    const tree = new WorkingTree(repository, root, `${parent.index}-${hashOf(path).slice(0, 8)}`);
    mkdirSync(root, { recursive: true });
    await reset(tree, commit);
    await writeOwnRepository(tree, { commit }, await readRefs(repository));
    await checkOutSubmodules(tree, reset);
  }
}
