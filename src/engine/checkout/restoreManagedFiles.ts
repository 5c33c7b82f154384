/** Ralph owns the ticks: after an agent, its own files go back to what Ralph or the user last wrote. */
import { rmSync, statSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { unlessMissing } from '../../base/errors';
import { count } from '../../base/text';
import { ignoredMatcher } from '../../git/status';
import { findAgain } from '../../prd/ids';
import { errorsIn } from '../../prd/lint';
import { countTicked, type Prd, type Story } from '../../prd/model';
import { reparse } from '../../prd/parse';
import { applyEdits } from '../../prd/text';
import { draftOf, insertEdit } from '../../prd/write';
import { maskSecrets } from '../../secrets/secrets';
import { writeBytes, writeText } from '../../workspace/files';
import { notice } from '../store/journal';
import { freeRunFile } from '../store/transcript';
import { isSetting, prdOf } from './managedPaths';
import type { StoryCheckout } from './storyCheckout';
import { acceptSaves, takeBackTicks } from './ticks';

/** Returns the git-ignored settings that the agent had changed. Git shows the others as work. */
export function restoreManagedFiles(checkout: StoryCheckout): string[] {
  const { managed, paths } = checkout;
  if (checkout.phase.name === 'idle') managed.refresh();
  acceptSaves(checkout);
  const deleted: string[] = [];
  const tampered: string[] = [];
  for (const path of managed.changed()) {
    const found = managed.current(path);
    const isHiddenSetting = isSetting(paths, path) && ignoredMatcher(checkout.snapshot.ignored)(path);
    const isRecord = checkout.phase.name === 'committing' && checkout.phase.records?.includes(path);
    if (isRecord) putBack(checkout, path);
    if (isRecord || (found && path !== paths.prd && path !== paths.progress && !isHiddenSetting)) {
      // Another PRD's text may be this story's to change, but its ticks are not.
      if (found && paths.others.includes(path)) takeBackTicks(checkout, managed.expected(path), path);
      continue;
    }
    if (!found) deleted.push(path);
    else if (path === paths.prd) restorePrd(checkout, found);
    else
      notice(
        checkout,
        `${path} changed during the attempt. Ralph has restored it; the changed copy is ${keepCopy(checkout, path, found)}`,
      );
    if (found && isHiddenSetting) tampered.push(path);
    if (!found || path !== paths.prd) putBack(checkout, path);
  }
  if (deleted.length > 0)
    notice(
      checkout,
      `The agent deleted ${deleted.join(', ')}. Ralph has put ${deleted.length > 1 ? 'them' : 'it'} back.`,
    );
  return tampered;
}

export function putBack({ root, managed }: StoryCheckout, path: string): void {
  const file = resolve(root, path);
  if (unlessMissing(() => statSync(file))?.isDirectory()) rmSync(file, { recursive: true });
  writeBytes(file, managed.expected(path));
}

function keepCopy({ journal, record }: StoryCheckout, path: string, bytes: Buffer): string {
  const name = `${basename(path, extname(path))}-changed-in-${record.ref.story}`;
  const copy = join(journal.dir, freeRunFile(journal.dir, record.run, name, extname(path)));
  writeBytes(copy, bytes);
  return copy;
}

function restorePrd(checkout: StoryCheckout, found: Buffer): void {
  const path = checkout.paths.prd;
  const [before, after] = [
    prdOf(checkout.paths, checkout.managed.expected(path)),
    prdOf(checkout.paths, found),
  ];
  const { ref, mayFormatPrd } = checkout.record;
  if (mayFormatPrd && saysTheSame(before, after)) {
    takeBackTicks(checkout, checkout.managed.expected(path));
    return checkout.managed.accept(path, checkout.managed.current(path));
  }
  const hasTicked =
    countTicked(after) > countTicked(before) || withoutBoxes(after.text) === withoutBoxes(before.text);
  const copy =
    hasTicked && isOnlyOwnTick(before, after, checkout.journal.state.idsBuiltWith(ref))
      ? undefined
      : keepCopy(checkout, path, found);
  putBack(checkout, path);
  if (!copy) return;
  // A worktree's PRD is only a copy.
  const added = checkout.record.isWorktree ? 0 : appendNewStories(checkout, before, after);
  const kept = added > 0 ? `, and added its ${count(added, 'new story', 'new stories')}` : '';
  notice(
    checkout,
    `${path} changed during the attempt. Ralph has restored it${kept}; the changed copy is ${copy}`,
  );
}

function withoutBoxes(text: string): string {
  return text.replace(/\[[ x]\]/gi, '');
}

/** As after a formatter: every word is there, and every story has the state and the fields that it had. */
function saysTheSame(before: Prd, after: Prd): boolean {
  const describe = ({ text, stories, checks, branch }: Prd): string =>
    JSON.stringify([
      text.match(/[\p{L}\p{N}]+/gu)?.filter((word) => !/^\d+$|^x$/i.test(word)),
      checks,
      branch?.value,
      stories.map((story) => [
        story.id,
        story.criteria.length,
        story.checks,
        story.priority,
        story.dependsOn.length,
      ]),
    ]);
  const digitsOf = ({ text }: Prd): string => text.replace(/^\s*\d+[.)] /gm, '').replace(/\D/g, '');
  return (
    describe(before) === describe(after) &&
    digitsOf(before) === digitsOf(after) &&
    after.findings.length <= before.findings.length
  );
}

/** However the agent printed the file, it says the same as before but for this story's state. */
function isOnlyOwnTick(before: Prd, after: Prd, ids: string[]): boolean {
  if (after.findings.length > before.findings.length) return false;
  const describe = (prd: Prd): string =>
    JSON.stringify(
      prd.stories.map((story) => [draftOf(story), story.notes, ids.includes(story.id) || story.done]),
    );
  const frame = ({ text, stories }: Prd): string =>
    stories
      .map((story, index) => text.slice(stories[index - 1]?.span.end, story.span.start))
      .concat(text.slice(stories.at(-1)?.span.end))
      .join('')
      .replace(/\s/g, '');
  return describe(before) === describe(after) && frame(before) === frame(after);
}

function appendNewStories(checkout: StoryCheckout, before: Prd, after: Prd): number {
  const titles = new Set(before.stories.map(({ title }) => title));
  const hasGrown = after.stories.length > before.stories.length;
  const isNew = (story: Story): boolean =>
    !titles.has(story.title) && (story.idSpan ? !findAgain(story, before) : hasGrown);
  // An agent must not choose the commands that Ralph runs, nor the files that it sends to a model.
  const drafts = after.stories
    .filter(isNew)
    .map((story) => ({ ...draftOf(story), checks: [], specFile: undefined }));
  if (drafts.length === 0 || before.workflow?.takesOnlyTicks) return 0;
  const edit = insertEdit(before, drafts);
  const grown = reparse(before, applyEdits(before.text, [{ ...edit, text: maskSecrets(edit.text) }]));
  const added = grown.stories.slice(before.stories.length);
  const isValid = added.length === drafts.length && added.every(({ checks }) => checks.length === 0);
  if (!isValid || errorsIn(grown).length > errorsIn(before).length) return 0;
  writeText(resolve(checkout.root, checkout.paths.prd), grown.text);
  checkout.managed.accept(checkout.paths.prd, checkout.managed.current(checkout.paths.prd));
  return drafts.length;
}
