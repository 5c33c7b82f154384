/** What Ralph writes beside a story's code: the tick, the progress entry and the worklog. */
import { join, posix } from 'node:path';
import type { Verdict } from '../../agents/verdict';
import { ifPossible, RalphError } from '../../base/errors';
import { oneLine, shorten } from '../../base/text';
import { today } from '../../base/time';
import { fileAt } from '../../git/history';
import { statOf } from '../../git/workingFiles';
import { findAgain, isSameStory } from '../../prd/ids';
import { type Prd, storiesOfBatch, type Story } from '../../prd/model';
import { isUnreadable } from '../../prd/readable';
import { applyEdits } from '../../prd/text';
import { noteEdits, type Proof, recordsProof, tickEdits } from '../../prd/write';
import { readBytes, rewritten } from '../../workspace/files';
import { formatMarkdown } from '../../workspace/formatMarkdown';
import { type ProgressEntry, withEntry } from '../../workspace/progress';
import type { LandingEvent } from '../protocol/events';
import { isUnseen, proofLevel } from '../protocol/proof';
import type { Evidence, StoryRef } from '../protocol/values';
import { isOmp, prdOf, worklogPath } from '../session/managedPaths';
import type { Candidate } from './candidate';
import { type OwnFile, type PrdFiles } from './prdFiles';
import { maskSecrets } from '../../secrets/secrets';
import { assertHoldsNoSecret } from '../session/committedSecrets';

const MOST_FILES = 12;

export interface StoryToBuild {
  /** As it stood when the story began. */
  prd: Prd;
  story: Story;
  ref: StoryRef;
}

/** A story whose work has passed every gate, or that the user has approved. */
export interface VerifiedStory extends StoryToBuild, Evidence {
  candidate: Candidate;
  verdict: Verdict;
  /**
   * `done` and `approved` get the tick. `awaits-review` is committed without it, until the user approves.
   * `review-fix` is a round of fixes after the final review, which stands in no PRD.
   */
  kind: 'done' | 'approved' | 'awaits-review' | 'review-fix';
  /** What the user asked to have changed about the story. */
  refinement?: string;
}

/** The PRD is committed as it stands, also without a tick. */
export async function storyRecords(
  root: string,
  prdFiles: PrdFiles,
  verified: VerifiedStory,
  prdBytes: Buffer,
  progress: Buffer | undefined,
): Promise<OwnFile[]> {
  const { prd, kind, story, candidate } = verified;
  const { paths } = prdFiles;
  if (prdFiles.isCommitted(paths.prd))
    await assertHoldsNoSecret(root, candidate.parent, paths.prd, prdBytes.toString());
  const ticks = !story.done && (kind === 'done' || kind === 'approved');
  const rewrite = (
    path: string,
    base: Buffer | undefined,
    change: (text: string | undefined) => string,
  ): OwnFile => ({ path, base, bytes: rewritten(path, base, change) });
  const records = [
    rewrite(paths.prd, prdBytes, (text = '') =>
      ticks ? withTick(text === prd.text ? prd : prdOf(paths, text), verified) : text,
    ),
    rewrite(paths.progress, progress, (text) => withEntry(text, prd.title, entryOf(verified))),
  ];
  // A project asks for worklogs by having the folder.
  const path = worklogPath(paths, story.id);
  if (!statOf(root, posix.dirname(path))?.isDirectory()) return records;
  const earlier =
    (prdFiles.isCommitted(path) ? await fileAt(root, candidate.tree, path) : undefined) ??
    readBytes(join(root, path));
  const entry = await worklogEntry(verified);
  // A file has one title, so a later entry stands a level below it.
  return [
    ...records,
    rewrite(path, earlier, (text) => (text?.trim() ? `${text.trimEnd()}\n\n#${entry}` : entry)),
  ];
}

/** What the journal is to say once the story has landed. */
export function landingEvent(verified: VerifiedStory): LandingEvent {
  const {
    ref,
    kind,
    verdict: { summary, patterns, reason },
    candidate,
  } = verified;
  const facts = { ...ref, files: candidate.changes.slice(0, 200).map(({ path }) => path), summary, patterns };
  return kind === 'awaits-review'
    ? {
        type: 'storyNeedsReview',
        ...facts,
        reason:
          (isUnseen(verified) ? 'It asks for a look at the page, and nobody has looked.' : reason) ||
          'The story asks for a person to review it.',
        problems:
          isUnseen(verified) &&
          verified.story.humanReview !== 'after' &&
          verified.verdict.says !== 'needs-review'
            ? [{ code: 'nobody-looked' }]
            : undefined,
        awaits: 'commit',
      }
    : {
        type: 'storyDone',
        ...facts,
        unchecked: passedChecks(verified).length === 0,
        proof: proofLevel(verified, kind === 'approved'),
      };
}

function worklogEntry(verified: VerifiedStory): Promise<string> {
  const { heading, body, patterns = [] } = entryOf(verified);
  const lines = [...reviewLines(verified), ...patterns.map((pattern) => `Learned: ${pattern}`)];
  const paragraphs = body.replace(/\n(?=(?:Files|Checks|An earlier attempt): )/g, '\n\n');
  return formatMarkdown(
    [`# ${shorten(oneLine(heading), 76)}`, paragraphs, lines.map((line) => `- ${line}`).join('\n')].join(
      '\n\n',
    ),
  );
}

/** Adds a final failure to the story's `notes`, where it has that key. */
export function writeFailureNote(prdFiles: PrdFiles, story: Story, note: string): void {
  // The journal has the reason too, so a note that cannot be written stops nothing.
  ifPossible(() =>
    prdFiles.update((prd) => {
      const current = findAgain(story, prd);
      return applyEdits(prd.text, current ? noteEdits(prd, current, maskSecrets(note)) : []);
    }),
  );
}

function passedChecks({ checks }: VerifiedStory): string[] {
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
  const { story, verdict, kind, refinement } = verified;
  const { changes } = verified.candidate;
  const body = [
    refinement && `Asked for: ${shorten(oneLine(refinement.replaceAll('```', '')), 500)}`,
    verdict.summary,
    kind === 'awaits-review' && "Waiting for a person's review.",
    kind === 'approved' && 'Approved by a person.',
    changes.length > 0 && `Files: ${filesOf(verified)}`,
    `Checks: ${passedChecks(verified).join(', ') || 'none (unchecked)'}`,
  ];
  const heading = `${today()} - ${storiesOfBatch(story)
    .map(({ id }) => id)
    .join(', ')}${story.done ? ' refined' : ''}: ${story.title}`;
  return {
    heading: maskSecrets(heading),
    body: maskSecrets(body.filter(Boolean).join('\n')),
    patterns: verdict.patterns,
  };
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
  return {
    at: new Date().toISOString(),
    evidence: (evidence.length > 0 ? evidence : [unchecked]).map(maskSecrets),
  };
}
