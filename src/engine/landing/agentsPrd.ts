/** What becomes of an agent's changes to the files that it was given. Of the PRD's, only wholly new stories count. */
import { basename, extname, join } from 'node:path';
import { count } from '../../base/text';
import { findAgain } from '../../prd/ids';
import { errorsIn } from '../../prd/lint';
import { countTicked, type Prd, type Story } from '../../prd/model';
import { reparse } from '../../prd/parse';
import { applyEdits } from '../../prd/text';
import { draftOf, insertEdit, withoutTicks } from '../../prd/write';
import { maskSecrets } from '../../secrets/secrets';
import { writeBytes } from '../../workspace/files';
import { prdOf } from '../session/managedPaths';
import { notice } from '../store/journal';
import { freeRunFile } from '../store/transcript';
import type { Files } from '../worktrees/worktree';
import type { OpenStory } from './openStory';

export interface AgentsEdits {
  /** What the agent was given, and what it left. */
  given: Files;
  changed: ReadonlyMap<string, Buffer | undefined>;
  /** The IDs of the stories that it was building. */
  ids: string[];
  /** A check fails on the PRD, so the agent may change how that is formatted. */
  mayFormatPrd: boolean;
}

export function takeAgentsEdits(
  { session, prdFiles, ref }: OpenStory,
  { given, changed, ids, mayFormatPrd }: AgentsEdits,
): void {
  const { paths } = prdFiles;
  const { journal } = session;
  for (const [path, bytes] of changed) {
    if (!bytes) continue;
    let added = 0;
    if (path === paths.prd) {
      const [before, after] = [given.get(path), bytes].map((each) => prdOf(paths, each)) as [Prd, Prd];
      if (mayFormatPrd && saysTheSame(before, after)) {
        const formatted = withoutTicks(
          after,
          after.stories.filter((story) => story.done && !findAgain(story, before)?.done),
        );
        prdFiles.update(({ text }) => (text === before.text ? formatted : text));
        continue;
      }
      const hasTicked =
        countTicked(after) > countTicked(before) || withoutBoxes(after.text) === withoutBoxes(before.text);
      if (hasTicked && isOnlyOwnTick(before, after, ids)) continue;
      prdFiles.update((prd) => {
        const grown = withNewStories(prd, before, after);
        added = grown.stories.length - prd.stories.length;
        return grown.text;
      });
      prdFiles.addedByAgents += added;
    }
    const copy = join(
      journal.dir,
      freeRunFile(
        journal.dir,
        session.id,
        `${basename(path, extname(path))}-changed-in-${ref.story}`,
        extname(path),
      ),
    );
    writeBytes(copy, bytes);
    const taken =
      added > 0
        ? `has added its ${count(added, 'new story', 'new stories')}, and leaves any other change out`
        : 'leaves that out';
    notice(session, `The agent changed ${path}. Ralph ${taken}; the changed copy is ${copy}`);
  }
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

/** `prd`, with the stories that `after` has and `before` lacks. */
function withNewStories(prd: Prd, before: Prd, after: Prd): Prd {
  const titles = new Set([...before.stories, ...prd.stories].map(({ title }) => title));
  const hasGrown = after.stories.length > before.stories.length;
  const isNew = (story: Story): boolean =>
    !titles.has(story.title) && (story.idSpan ? !findAgain(story, before) : hasGrown);
  // An agent must not choose the commands that Ralph runs, nor the files that it sends to a model.
  const drafts = after.stories
    .filter(isNew)
    .map((story) => ({ ...draftOf(story), checks: [], specFile: undefined }));
  if (drafts.length === 0 || prd.workflow?.takesOnlyTicks) return prd;
  const edit = insertEdit(prd, drafts);
  const grown = reparse(prd, applyEdits(prd.text, [{ ...edit, text: maskSecrets(edit.text) }]));
  const added = grown.stories.slice(prd.stories.length);
  const isValid = added.length === drafts.length && added.every(({ checks }) => checks.length === 0);
  return isValid && errorsIn(grown).length <= errorsIn(prd).length ? grown : prd;
}
