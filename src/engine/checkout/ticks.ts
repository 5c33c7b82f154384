/** During a run a tick comes from Ralph's landing or from the user's own edit. Any other is taken back. */
import { resolve } from 'node:path';
import { listed } from '../../base/text';
import { findAgain } from '../../prd/ids';
import type { Prd, Story } from '../../prd/model';
import { withoutTicks } from '../../prd/write';
import { encode, encodingOf } from '../../workspace/encoding';
import { writeText } from '../../workspace/files';
import { prdFrom } from '../../workspace/prdFile';
import type { UserEdit } from '../protocol/state';
import { notice } from '../store/journal';
import { bytesAfter, bytesBefore } from '../store/userEdits';
import { prdOf } from './managedPaths';
import type { StoryCheckout } from './storyCheckout';

/** What the user does in the editor always wins. */
export function acceptSaves(checkout: StoryCheckout): void {
  const { managed, journal } = checkout;
  const edits = checkout.userEdits().filter(({ time }) => time >= managed.refreshedAt);
  const guarded = new Set(edits.length > 0 ? managed.guarded() : []);
  for (const edit of edits.filter(({ path }) => guarded.has(path))) {
    const bytes = bytesAfter(journal, edit);
    if (!bytes && edit.type === 'fileSaved') continue;
    managed.accept(
      edit.path,
      bytes && edit.path === checkout.paths.prd ? withoutInheritedTicks(checkout, edit, bytes) : bytes,
    );
  }
  // Each edit is taken once.
  const last = edits.at(-1);
  if (last) managed.refreshedAt = new Date(Date.parse(last.time) + 1).toISOString();
}

/** The editor shows the file as it is on disk, so a save may carry a tick that the user did not make. */
function withoutInheritedTicks(
  { managed, journal, paths }: StoryCheckout,
  edit: UserEdit,
  saved: Buffer,
): Buffer {
  const [expected, onDisk, now] = [managed.expected(paths.prd), bytesBefore(journal, edit), saved].map(
    (bytes) => prdOf(paths, bytes),
  ) as [Prd, Prd, Prd];
  const inherited = now.stories.filter(
    (story) => story.done && findAgain(story, onDisk)?.done && findAgain(story, expected)?.done === false,
  );
  return inherited.length > 0 ? encode(withoutTicks(now, inherited), encodingOf(saved)) : saved;
}

/** Keeps the PRD's text as it is now, but no tick that it did not have in `verified`. Says whether there was one. */
export function takeBackTicks(
  checkout: StoryCheckout,
  verified: Buffer | undefined,
  path = checkout.paths.prd,
): boolean {
  const { managed, root } = checkout;
  const choices = path === checkout.paths.prd ? checkout.paths.choices : undefined;
  const before = prdFrom(path, verified ?? '', choices);
  const now = prdFrom(path, managed.current(path) ?? '', choices);
  // A story that was given another ID is still the same story.
  const earlier = (story: Story): Story | undefined =>
    findAgain(story, before) ?? before.stories.find(({ title }) => title === story.title);
  const ticked = now.stories.filter((story) => story.done && earlier(story)?.done === false);
  if (ticked.length === 0) return false;
  writeText(resolve(root, path), withoutTicks(now, ticked));
  notice(
    checkout,
    `Ralph had not verified ${listed(ticked.map(({ id }) => id))}, so it has removed the tick.`,
  );
  return true;
}
