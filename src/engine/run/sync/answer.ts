import { resolve } from 'node:path';
import { git, unlessRefused } from '../../../git/git';
import { resolveCommit } from '../../../git/history';
import type { Thread } from '../../../github/pullRequest';
import { storyViews, withLastBatch } from '../../present/stories';
import type { StoryRecord } from '../../protocol/storyRecord';
import { said } from '../../pullRequest/description';
import type { Feedback } from '../../pullRequest/feedback';
import type { PrdRun, Run } from '../context';
import { readRunnablePrd } from '../openPrd';
import { requestPrdRefinement } from '../refinePrd';
import { requestRefinement } from '../start/refinement';
import { buildStory } from '../story/story';

/** Turns a comment or failed checks into a refinement, and says what became of it. */
/** What to reply, if the work on it has been done, also by a run that was killed before it could reply. */
export async function knownAnswer(
  prdRun: PrdRun<Run>,
  { id, comment }: Feedback,
): Promise<string | undefined> {
  const { run, name, target } = prdRun;
  const { journal, project } = run;
  const args = [
    'log',
    '-1',
    '-i',
    '--fixed-strings',
    `--grep=Ralph-Feedback: ${id}`,
    '--format=%H',
    await target.tip(),
    '--',
  ];
  const commit = await git(project.root, args);
  const records = journal.state.stories.all().filter(({ ref }) => ref.prd === name);
  if (commit) {
    const { summary = '' } =
      records.flatMap(({ builds }) => builds).find(({ done }) => done.commit === commit)?.done ?? {};
    return `${comment ? 'Changed' : 'A fix for the failed checks is'} in ${commit}. ${said(summary.split('\nAn earlier attempt: ')[0] ?? '')}`.trim();
  }
  const ended = records.find(
    ({ request, refinement, state }) =>
      request?.feedback === id &&
      refinement !== undefined &&
      (state === 'failed' || state === 'needs-review'),
  );
  if (ended && journal.state.prds.get(name)?.declined?.[id] === undefined)
    journal.append({ type: 'feedbackDeclined', prd: name, id, reason: whyNothingChanged(ended) });
  // Work that only lacks the user's approval stays for them. The rest must not block the story's next refinement.
  if (ended && (ended.state === 'failed' || !ended.kept))
    journal.append({ type: 'storySkipped', ...ended.ref });
  const reason = journal.state.prds.get(name)?.declined?.[id];
  return reason && said(reason);
}

function whyNothingChanged(record: StoryRecord): string {
  const { state, kept, reason = '' } = record;
  if (!kept) return `Nothing changed. ${record.attempts.at(-1)?.end?.summary ?? reason}`;
  return state === 'failed'
    ? `Nothing changed, because no attempt passed. ${reason}`
    : `A change is ready, but waits for the author's review. ${reason}`;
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
