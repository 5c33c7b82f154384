/** State that a power cut or another program has damaged is set aside, and never trusted. */
import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { listed, numbered } from '../../../base/text';
import { git } from '../../../git/git';
import { fileAt } from '../../../git/history';
import { rebuildIndex } from '../../../git/snapshot';
import { findAgain } from '../../../prd/ids';
import { withoutTicks } from '../../../prd/write';
import { findPrds } from '../../../workspace/discover';
import { freePath } from '../../../workspace/files';
import { readPrdIfPossible } from '../../../workspace/prdFile';
import { isCommitOf } from '../../checkout/commitMessage';
import { managedPathsOf, prdOf } from '../../checkout/managedPaths';
import { StoryCheckout } from '../../checkout/storyCheckout';
import { takeBackTicks } from '../../checkout/ticks';
import type { StoryRecord } from '../../protocol/storyRecord';
import { notice, type ProjectContext } from '../../store/journal';
import { IN_PLACE_SLOT, slotDir } from '../../store/slots';

/** Sets a slot aside. For the user's own checkout it returns a new one, in which all that is uncommitted is the story's work. */
export async function replaceDamaged(
  { project, journal }: ProjectContext,
  slot: string,
): Promise<StoryCheckout | undefined> {
  const aside = freePath((number) => numbered(join(journal.dir, 'damaged', slot), number));
  mkdirSync(dirname(aside), { recursive: true });
  renameSync(slotDir(journal, slot), aside);
  notice(
    { journal },
    `The record of Ralph's unfinished work was damaged, and is set aside in ${aside}. Your files are as they were.`,
  );

  const startOf = ({ attempts }: StoryRecord): string => attempts.at(-1)?.start.time ?? '';
  const [last] = journal.state.stories.all().sort((a, b) => startOf(b).localeCompare(startOf(a)));
  const file = last && readPrdIfPossible(resolve(project.root, last.ref.prd));
  if (slot !== IN_PLACE_SLOT || !file || (last.state !== 'running' && last.lastEvent !== 'storyInterrupted'))
    return undefined;
  const paths = managedPathsOf(project, file, await findPrds(project));
  const checkout = await StoryCheckout.open(journal, slot, {
    run: last.run ?? 'recovery',
    ref: last.ref,
    checkout: journal.checkout,
    isWorktree: false,
    paths,
  });
  const { snapshot, record } = checkout;
  Object.assign(snapshot, { tree: snapshot.head, uncommitted: [] });
  await rebuildIndex(record.checkout, snapshot);
  await takeBackUnrecordedTicks(checkout);
  checkout.enter({ name: 'suspended' });
  return checkout;
}

/** A managed file whose copy is damaged stays as it is, or comes back from git if it is gone. */
export async function replaceDamagedCopies(checkout: StoryCheckout): Promise<void> {
  const { managed, root, snapshot, paths } = checkout;
  if (managed.damaged.length === 0) return;
  notice(checkout, `Ralph's copy of ${listed(managed.damaged)} was damaged, and is not used.`);
  for (const path of managed.damaged)
    managed.accept(path, managed.current(path) ?? (await fileAt(root, snapshot.tree, path)));
  if (managed.damaged.includes(paths.prd)) await takeBackUnrecordedTicks(checkout);
}

/** With no copy of the PRD, a tick counts if the journal or the snapshot has it, or if Ralph's commit is on the branch. */
async function takeBackUnrecordedTicks(checkout: StoryCheckout): Promise<void> {
  const { root, snapshot, paths, managed, journal, record } = checkout;
  const now = prdOf(paths, managed.current(paths.prd));
  const before = prdOf(paths, await fileAt(root, snapshot.tree, paths.prd));
  const hasLanded = isCommitOf(await git(root, ['log', '-1', '--format=%B']), record.run, record.ref.story);
  const unverified = now.stories.filter((story) => {
    const ref = journal.state.refOf(paths.prd, now, story);
    return checkout.isAbout(ref)
      ? !hasLanded
      : findAgain(story, before)?.done === false && journal.state.recordOf(ref)?.state !== 'done';
  });
  const verified = withoutTicks(
    now,
    unverified.filter(({ done }) => done),
  );
  if (takeBackTicks(checkout, Buffer.from(verified))) managed.accept(paths.prd, managed.current(paths.prd));
}
