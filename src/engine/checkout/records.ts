/** What Ralph writes beside a story's code: the tick, the progress entry and the worklog. */
import { resolve } from 'node:path';
import { ifPossible, RalphError } from '../../base/errors';
import { listed, oneLine, shorten } from '../../base/text';
import { today } from '../../base/time';
import { findAgain, isSameStory } from '../../prd/ids';
import type { Prd } from '../../prd/model';
import { storiesOfBatch } from '../../prd/model';
import { isUnreadable } from '../../prd/readable';
import { applyEdits } from '../../prd/text';
import { noteEdits, type Proof, recordsProof, tickEdits } from '../../prd/write';
import { writeText } from '../../workspace/files';
import { formatMarkdown } from '../../workspace/formatMarkdown';
import { prdFrom, readPrd } from '../../workspace/prdFile';
import { type ProgressEntry, withEntry } from '../../workspace/progress';
import { isOmp } from './managedPaths';
import type { StoryCheckout } from './storyCheckout';
import type { StoryToBuild, VerifiedStory } from './verifiedStory';
import { wantsWorklog, worklogPath } from './worklog';
import { type Records, rewritten } from './writeRecords';

const MOST_FILES = 12;

export function storyRecords(
  { paths, managed }: StoryCheckout,
  verified: VerifiedStory,
  worklog: string | undefined,
): Records {
  const { prd, kind, story } = verified;
  const records: Records = new Map();
  const rewrite = (path: string, change: (text: string | undefined) => string): void =>
    void records.set(path, rewritten(managed.current(path), change));
  const ticks = !story.done && (kind === 'done' || kind === 'approved');
  // The PRD is committed as it stands, also without a tick.
  rewrite(paths.prd, (text = '') =>
    ticks ? withTick(text === prd.text ? prd : prdFrom(paths.prd, text), verified) : text,
  );
  rewrite(paths.progress, (text) => withEntry(text, prd.title, entryOf(verified)));
  // A file has one title, so a later entry stands a level below it.
  if (worklog)
    rewrite(worklogPath(paths, story.id), (text) =>
      text?.trim() ? `${text.trimEnd()}\n\n#${worklog}` : worklog,
    );
  return records;
}

/** Undefined unless the project keeps worklogs. */
export async function worklogEntry(
  { root, paths }: StoryCheckout,
  verified: VerifiedStory,
): Promise<string | undefined> {
  if (!wantsWorklog(root, paths)) return undefined;
  const { heading, body, patterns = [] } = entryOf(verified);
  const lines = [...reviewLines(verified), ...patterns.map((pattern) => `Learned: ${pattern}`)];
  const paragraphs = body.replace(/\n(?=(?:Files|Checks|Left uncommitted|An earlier attempt): )/g, '\n\n');
  return formatMarkdown(
    [`# ${shorten(oneLine(heading), 76)}`, paragraphs, lines.map((line) => `- ${line}`).join('\n')].join(
      '\n\n',
    ),
  );
}

/** Adds a final failure to the story's `notes`, where it has that key. */
export function writeFailureNote(
  root: string,
  { prd: { options }, story, ref }: StoryToBuild,
  note: string,
): void {
  const path = resolve(root, ref.prd);
  // The journal has the reason too, so a note that cannot be written stops nothing.
  ifPossible(() => {
    const prd = readPrd(path, options);
    const current = findAgain(story, prd);
    const edits = current ? noteEdits(prd, current, note) : [];
    if (edits.length > 0) writeText(path, applyEdits(prd.text, edits));
  });
}

export function passedChecks({ checks }: VerifiedStory): string[] {
  return checks.filter(({ outcome }) => outcome === 'passed').map(({ command }) => command);
}

function filesOf({ candidate: { changes } }: VerifiedStory): string {
  const more = changes.length > MOST_FILES ? ` and ${changes.length - MOST_FILES} more` : '';
  return (
    changes
      .slice(0, MOST_FILES)
      .map(({ path }) => path)
      .join(', ') + more
  );
}

function reviewLines({ review }: VerifiedStory): string[] {
  return review?.criteria.map(({ criterion, evidence }) => oneLine(`${criterion}: ${evidence}`)) ?? [];
}

function entryOf(verified: VerifiedStory): ProgressEntry {
  const { story, verdict, kind, uncommitted, refinement } = verified;
  const { changes } = verified.candidate;
  const body = [
    refinement && `Asked for: ${shorten(oneLine(refinement), 500)}`,
    verdict.summary,
    kind === 'awaits-review' && "Waiting for a person's review.",
    kind === 'approved' && 'Approved by a person.',
    changes.length > 0 && `Files: ${filesOf(verified)}`,
    uncommitted.length > 0 && `Left uncommitted: ${listed(uncommitted)}`,
    `Checks: ${passedChecks(verified).join(', ') || 'none (unchecked)'}`,
  ];
  const heading = `${today()} - ${storiesOfBatch(story)
    .map(({ id }) => id)
    .join(', ')}${story.done ? ' refined' : ''}: ${story.title}`;
  return { heading, body: body.filter(Boolean).join('\n'), patterns: verdict.patterns };
}

/** `prd` is the file as it is now, which the user may have edited since the story began. */
function withTick(prd: Prd, verified: VerifiedStory): string {
  const proof = recordsProof(prd) || isOmp(verified.ref) ? proofOf(verified) : undefined;
  const edits = storiesOfBatch(verified.story).flatMap((built) => {
    const isSameList = !built.idSpan && prd.stories.length === verified.prd.stories.length;
    const story =
      findAgain(built, prd) ?? (isSameList ? prd.stories[verified.prd.stories.indexOf(built)] : undefined);
    if (!story || !isSameStory(built, story) || isUnreadable(prd))
      throw new RalphError(
        `${built.id} is finished, but Ralph cannot find it in ${verified.ref.prd} any more to tick it. Put it back, or fix the file.`,
      );
    return tickEdits(prd, story, proof);
  });
  return applyEdits(prd.text, edits);
}

function proofOf(verified: VerifiedStory): Proof {
  const evidence = [
    ...passedChecks(verified).map((command) => `${command} passed`),
    ...reviewLines(verified),
  ];
  const unchecked = `Unchecked: no check ran. Changed ${filesOf(verified) || 'nothing'}`;
  return { at: new Date().toISOString(), evidence: evidence.length > 0 ? evidence : [unchecked] };
}
