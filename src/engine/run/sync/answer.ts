import { resolve } from 'node:path';
import { git, unlessRefused } from '../../../git/git';
import { resolveCommit } from '../../../git/history';
import type { Thread } from '../../../github/pullRequest';
import { storyViews, withLastBatch } from '../../present/stories';
import type { StoryRecord } from '../../protocol/storyRecord';
import { said } from '../../pullRequest/description';
import type { Feedback } from '../../pullRequest/feedback';
import { notice } from '../../store/journal';
import type { PrdRun, Run } from '../context';
import { readRunnablePrd } from '../openPrd';
import { requestPrdRefinement } from '../refinePrd';
import { requestRefinement } from '../start/refinement';
import { buildStory } from '../story/story';

/** Turns a comment or failed checks into a refinement, and says what became of it. */
export interface Answer {
  /** `broken` gets no reply, so that the next sync tries again. */
  is: 'changed' | 'unchanged' | 'failed' | 'waiting' | 'broken';
  text: string;
}

const FAILED = 'Nothing changed, because';

/** What to reply, if the work on it has been done, also by a run that was killed before it could reply. */
export async function knownAnswer(
  prdRun: PrdRun<Run>,
  { id, comment, isWaiting }: Feedback,
): Promise<Answer | undefined> {
  const { run, name } = prdRun;
  const { journal } = run;
  const commit = await commitFor(prdRun, id);
  const records = recordsOfPrd(prdRun);
  if (commit) {
    const { summary = '' } =
      records.flatMap(({ builds }) => builds).find(({ done }) => done.commit === commit)?.done ?? {};
    const text = `${comment ? 'Changed' : 'A fix for the failed checks is'} in ${commit}. ${said(summary.split('\nAn earlier attempt: ')[0] ?? '')}`;
    return { is: 'changed', text: text.trim() };
  }
  const record = records.find(
    ({ request, refinement }) => request?.feedback === id && refinement !== undefined,
  );
  if (record?.state === 'failed' || record?.state === 'needs-review') {
    const { ref, state, kept, reason = '' } = record;
    const isOfStory = !journal.state.prds.get(name)?.refinements?.some(({ story }) => story === ref.story);
    if (state === 'needs-review' && kept && isOfStory)
      return { is: 'waiting', text: said(`A change is ready, but waits for the author's review. ${reason}`) };
    const isBroken = state === 'failed' && !kept;
    if (kept)
      notice(run, `To take the work on ${ref.story} as it is: git cherry-pick --no-commit ${kept.ref}`);
    if (!isBroken)
      journal.append({ type: 'feedbackDeclined', prd: name, id, reason: whyNothingChanged(record) });
    // It must not block the story's next refinement.
    journal.append({ type: 'storySkipped', ...ref });
    if (isBroken) return { is: 'broken', text: reason };
  }
  const reason =
    journal.state.prds.get(name)?.declined?.[id] ??
    (isWaiting && !record ? 'Nothing changed. The author has not taken the change.' : undefined);
  return reason === undefined
    ? undefined
    : { is: reason.startsWith(FAILED) ? 'failed' : 'unchanged', text: said(reason) };
}

/** A refinement that was cut short must not be built once its comment has been withdrawn. */
export function dropWithdrawn(prdRun: PrdRun<Run>, items: readonly Feedback[]): void {
  for (const { ref, request, refinement, state } of recordsOfPrd(prdRun))
    if (
      state === 'pending' &&
      refinement !== undefined &&
      request?.feedback &&
      !items.some(({ id }) => id === request.feedback)
    )
      prdRun.run.journal.append({ type: 'storySkipped', ...ref });
}

function recordsOfPrd({ run, name }: PrdRun<Run>): StoryRecord[] {
  return run.journal.state.stories.all().filter(({ ref }) => ref.prd === name);
}

async function commitFor({ run, target }: PrdRun<Run>, id: string): Promise<string | undefined> {
  // A hook may have changed the trailer's letter case. In the ID, that matters.
  const flags = ['-z', '-i', '--fixed-strings', `--grep=Ralph-Feedback: ${id}`, '--format=%H%n%B'];
  const log = await git(run.project.root, ['log', ...flags, await target.tip(), '--']);
  const entries = log.split('\0').map((entry) => entry.split('\n'));
  return entries.find((lines) => lines.some((line) => line.trimEnd().endsWith(`: ${id}`)))?.[0];
}

function whyNothingChanged({ state, kept, reason = '', attempts }: StoryRecord): string {
  if (!kept) return `Nothing changed. ${attempts.at(-1)?.end?.summary ?? reason}`;
  return `${FAILED} ${state === 'failed' ? 'no attempt passed' : 'the author has to decide'}. ${reason}`;
}

export async function workOn(prdRun: PrdRun, feedback: Feedback): Promise<void> {
  const { run, name, target } = prdRun;
  const { journal } = run;
  const prd = await readRunnablePrd(prdRun);
  const views = storyViews(name, prd, journal);
  const about = feedback.thread?.comments[0]?.originalCommit?.oid;
  const source = {
    feedback: feedback.id,
    about: (about && (await resolveCommit(run.project.root, about))) || (await target.tip()),
  };
  const owners = await ownersOfLines(prdRun, feedback.thread, source.about);
  const view =
    views.find(({ record, refinement }) => refinement && record?.request?.feedback === feedback.id) ??
    views.find(
      ({ story, state, refinement }) =>
        state === 'done' && !refinement && owners.includes(story.id.toLowerCase()),
    );
  const note = `${feedback.note}\n\nIf it asks for no change, or for one that would be wrong, change nothing, and explain that in your report. Your report becomes the reply.`;
  run.budget.allowStories(1);
  if (!view) return buildStory(requestPrdRefinement(prdRun, prd, { note, ...source }));
  if (!view.refinement) requestRefinement(journal, view, note, source);
  return buildStory({
    ...prdRun,
    prd,
    story: withLastBatch(journal.state, name, prd, view.story),
    ref: view.ref,
  });
}

/** The IDs, in lower case, in the commit that wrote the last of a thread's lines. */
async function ownersOfLines({ run }: PrdRun, thread: Thread | undefined, commit: string): Promise<string[]> {
  if (!thread) return [];
  const { root } = run.project;
  const { path, originalLine: line, diffSide } = thread;
  const args =
    line && diffSide === 'RIGHT'
      ? ['blame', '--porcelain', `-L${line},${line}`]
      : ['--literal-pathspecs', 'log', '-1', '--format=%H'];
  const [author] = /^\w+/.exec((await unlessRefused(git(root, [...args, commit, '--', path]))) ?? '') ?? [];
  const message = author ? await git(root, ['log', '-1', '--format=%B', author, '--']) : '';
  // An earlier PRD has used the same IDs.
  const [, built = ''] = /^ralph-run: (\S+)/im.exec(message) ?? [];
  const isOwn = (id: string): boolean =>
    !run.journal.state.runIds.has(built) ||
    run.journal.state.stories
      .all()
      .some(
        ({ ref, landed }) =>
          run.request.prds.includes(resolve(root, ref.prd)) &&
          ref.story.toLowerCase() === id &&
          landed.some((each) => each.run === built),
      );
  return Array.from(message.toLowerCase().matchAll(/^ralph-story: (.+)/gm), ([, id = '']) => id).filter(
    isOwn,
  );
}
