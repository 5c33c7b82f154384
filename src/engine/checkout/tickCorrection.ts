import { listed, oneLine } from '../../base/text';
import { git, unlessRefused } from '../../git/git';
import { fileAt } from '../../git/history';
import { writeEntries, writeTree } from '../../git/indexFile';
import { unstage } from '../../git/ownIndex';
import { indexWith } from '../../git/snapshot';
import { findAgain } from '../../prd/ids';
import { withoutTicks } from '../../prd/write';
import { encode, encodingOf } from '../../workspace/encoding';
import { prdOf } from './managedPaths';
import type { StoryCheckout } from './storyCheckout';

/** A story that does not land leaves no commit to correct a tick that came in somebody's commit, so this makes one. */
export async function commitTakenBackTicks(checkout: StoryCheckout): Promise<void> {
  const { root, snapshot, paths, managed, record } = checkout;
  const committed = record.hasCommittedTick ? await fileAt(root, snapshot.head, paths.prd) : undefined;
  if (!committed) return;
  const [inCommit, inFile] = [prdOf(paths, committed), prdOf(paths, managed.current(paths.prd))];
  const ticked = inCommit.stories.filter((story) => story.done && findAgain(story, inFile)?.done === false);
  if (ticked.length === 0) return;
  const index = await indexWith(root, snapshot, []);
  await git(root, ['read-tree', snapshot.head], { index });
  const input = encode(withoutTicks(inCommit, ticked), encodingOf(committed));
  const id = await git(root, ['hash-object', '-w', `--path=${paths.prd}`, '--stdin'], { input });
  await writeEntries(root, index, [{ path: paths.prd, mode: '100644', id }]);
  const message = `chore: take back the unverified tick of ${oneLine(listed(ticked.map((story) => story.id)))}\n`;
  const commit = await git(root, ['commit-tree', '-p', snapshot.head, await writeTree(root, index)], {
    input: message,
  });
  if (
    (await unlessRefused(git(root, ['update-ref', '-m', 'ralph', 'HEAD', commit, snapshot.head]))) !==
    undefined
  )
    await unstage(root, (path) => path !== paths.prd);
}
