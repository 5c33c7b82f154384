import { resolve } from 'node:path';
import { count, listed, oneLine } from '../../../base/text';
import { isAncestor, mergeBases } from '../../../git/history';
import { fetchBranch, pushCommit } from '../../../git/remotes';
import { postComment, type Pull, readDiscussion } from '../../../github/pullRequest';
import { baseOf, isLongLived, type Tip, tipsOf } from '../../branches/base';
import { readGit } from '../../branches/readGit';
import { combine } from '../../landing/candidate';
import type { RunEnding } from '../../protocol/outcome';
import type { Failure } from '../../protocol/values';
import { said } from '../../pullRequest/description';
import {
  checksFeedback,
  type Feedback,
  MOST_ROUNDS,
  type OpenFeedback,
  openFeedback,
  waitingId,
  waitsFor,
  withMark,
} from '../../pullRequest/feedback';
import { fetchBase, findHost, type Host, isShared, notePull, pullOf } from '../../pullRequest/host';
import { updateDescription } from '../../pullRequest/open';
import { attachPictures } from '../../pullRequest/pictures';
import { noticeOnce } from '../../store/journal';
import { runBaseline, runChecksOnTip } from '../baseline';
import type { PrdRun, Run } from '../context';
import { type Answer, dropWithdrawn, knownAnswer, workOn } from './answer';
import { finishMerged } from './finishMerged';
import { mergeIn, withAgent } from './mergeIn';
import { takePushedCommits } from './takeCommits';

/** One round for a PRD's branch: fetch, take others' commits, merge the base, work on feedback, push and reply. */
export interface Round extends RunEnding {
  /** There is nothing more to follow. */
  isOver: boolean;
}

/** How the branch and its pull request stand on the host. */
export interface Look {
  host: Host;
  branch: string;
  pushed?: string;
  base?: Tip;
  pull?: Pull;
  open?: OpenFeedback;
}

export async function lookAtHost({ run, name, target }: PrdRun<Run>): Promise<Look> {
  const { branch = 'HEAD' } = target;
  const host = await findHost(run, branch, run.signal);
  const pushed = await fetchBranch(run.project.root, host.remote, branch);
  const pull = await pullOf(run, host, name, branch);
  const baseName = await baseOf(run, branch);
  if (baseName !== undefined) await fetchBase(run, baseName);
  const tips = baseName === undefined ? [] : await tipsOf(run, baseName);
  // The user's own unpushed commits on the base are not Ralph's to publish.
  const look = { host, branch, pushed, pull, base: tips.find(({ isRemote }) => isRemote) ?? tips[0] };
  if (!host.repository || pull?.state !== 'OPEN') return look;
  const discussion = await readDiscussion(host.repository, pull);
  const open = await openFeedback(host.repository, pull, discussion, run.settings.pullRequest.trust);
  notePull(run, name, branch, pull, waitsFor(pull, discussion, open));
  return { ...look, open };
}

export async function syncRound(prdRun: PrdRun<Run>, look: Look, round: string): Promise<Round> {
  const { run, name, target, prdFiles } = prdRun;
  const { root } = run.project;
  const { host, branch, pushed, base, pull, open } = look;
  const finished = await finishMerged(prdRun, look);
  if (finished) return { ...finished, isOver: true };
  if (pull?.state === 'CLOSED')
    return {
      outcome: 'unfinished',
      message: `The pull request #${pull.number} is closed without a merge, so Ralph leaves ${branch} alone. Reopen it, or open another.`,
      isOver: true,
    };
  const file = { path: resolve(root, name), prd: await prdFiles.readPrd(target) };
  if ((await isLongLived(run, branch)) && !pull)
    return {
      outcome: 'not-started',
      message: `The work is on ${branch}, which others share, so there is no branch to sync. A pull request gives it one.`,
      isOver: true,
    };

  const before = await target.tip();
  const isSpent = open !== undefined && open.rounds >= MOST_ROUNDS;
  if (pushed) await takePushedCommits(prdRun, host.remote);
  const taken = await target.tip();
  const mustMerge =
    base &&
    !(await isAncestor(root, base.commit, taken)) &&
    (pull?.mergeStateStatus === 'BEHIND' || (await conflictsWith(prdRun, base)));
  const replies: { feedback: Pick<Feedback, 'id' | 'thread' | 'comment'>; text: string }[] = [];
  const settled = mustMerge && !isSpent && (await mergeIn(prdRun, base));
  if (settled)
    replies.push({
      feedback: { id: `merge-${base.commit}` },
      text: `An agent has merged ${said(pull?.baseRefName ?? base.name)} into this branch in ${await target.tip()}, and the checks pass. ${said(settled)}`,
    });

  const items = [...(open?.comments ?? [])];
  if (host.repository && pull && open && open.failed.length > 0 && pull.headRefOid === pushed)
    items.push(await checksFeedback(host.repository, pull, open.failed));
  if (open) dropWithdrawn(prdRun, items);
  const answers: Answer[] = [];
  let hasBaseline = false;
  for (const feedback of items) {
    let answer = await knownAnswer(prdRun, feedback);
    if ((!answer || answer.is === 'broken') && !isSpent) {
      const building = withAgent(prdRun);
      // A reviewer's commit may have broken a check, and nobody is there to ask about it.
      if (!hasBaseline)
        await runBaseline(building, run.settings.baseline === 'ignore' ? 'ignore' : 'require');
      hasBaseline = true;
      await workOn(building, feedback);
      answer = await knownAnswer(prdRun, feedback);
    }
    if (!answer) continue;
    answers.push(answer);
    if (answer.is === 'broken') break;
    if (answer.is !== 'waiting') replies.push({ feedback, text: answer.text });
    else if (!feedback.isWaiting)
      replies.push({
        feedback: { ...feedback, id: feedback.comment ? waitingId(feedback.id) : feedback.id },
        text: answer.text,
      });
  }

  const tip = await target.tip();
  // It may have been merged or closed while the agent worked.
  if (pull && tip !== before && (await pullOf(run, host, name, branch))?.state !== 'OPEN')
    return syncRound(prdRun, await lookAtHost(prdRun), round);
  const mayPush =
    pushed !== undefined &&
    (pull !== undefined || !(await isShared(run, file, branch, pushed, await baseOf(run, branch))));
  const pushes = mayPush && tip !== pushed;
  if (pushes) {
    const isChecked = tip !== taken || (tip !== before && tip !== pushed) || isRalphsCommit(run, tip);
    const failure = isChecked ? undefined : await failureAt(prdRun, tip);
    if (failure)
      return {
        outcome: 'failed',
        message: `Nothing was pushed, because ${branch} does not pass. ${failure.reason}`,
        isOver: true,
      };
    await pushCommit(run.checkout, host.remote, branch, tip);
  }
  if (host.repository && pull && open) {
    for (const { feedback, text } of replies) {
      const { id, thread, comment } = feedback;
      const lead = comment && !thread ? `In reply to ${comment.url}\n\n` : '';
      await postComment(host.repository, pull, withMark(lead + text, id, round), thread?.id);
    }
    await readGit(run, [file]);
    // A person may have edited it while the agent worked.
    const latest = replies.length > 0 || pushes ? await pullOf(run, host, name, branch) : pull;
    if (latest?.state === 'OPEN') await updateDescription(run, host.repository, latest, file);
    await attachPictures(run, pull.url, file, run.signal);
    tellOfRest(run, open);
  }

  const answered = replies.filter(({ feedback }) => feedback.comment).length;
  const isHeldUp = isSpent && (answers.length < items.length || mustMerge === true);
  const hasFailed = answers.some(({ is }) => is === 'failed' || is === 'waiting');
  const broken = answers.find(({ is }) => is === 'broken');
  const news = [
    pushes
      ? `Pushed ${branch} to ${host.remote.name}.`
      : mayPush
        ? `${branch} is up to date on ${host.remote.name}.`
        : `${branch} is up to date here, and was not pushed.`,
    answered > 0 && `Answered ${count(answered, 'comment')}.`,
    hasFailed && 'Not every change could be made.',
    broken && `${broken.text} The next sync tries again.`,
    isHeldUp && `After ${MOST_ROUNDS} rounds of agent work, Ralph waits for a person to comment.`,
    !pull &&
      (host.lack ? `${host.lack}, so Ralph has read no comments or checks.` : 'It has no pull request yet.'),
  ];
  return {
    outcome: broken ? 'failed' : hasFailed || isHeldUp ? 'unfinished' : 'complete',
    message: news.filter(Boolean).join(' '),
    isOver: broken !== undefined || (!pull && !pushed),
  };
}

function isRalphsCommit({ journal }: Run, commit: string): boolean {
  return journal.state.stories.all().some(({ landed }) => landed.some((each) => each.commit === commit));
}

async function failureAt(prdRun: PrdRun<Run>, tip: string): Promise<Failure | undefined> {
  const { run, checks, target } = prdRun;
  if (checks.commands(run.project).length === 0) return undefined;
  const { failure } = await runChecksOnTip(prdRun, 'Checking before the push');
  if (tip !== (await target.tip())) return { reason: 'It changed during the checks.' };
  return run.settings.baseline === 'ignore' ? undefined : failure;
}

/** As the host sees it, which knows nothing of ticks. */
function conflictsWith({ run, target }: PrdRun<Run>, base: Tip): Promise<boolean> {
  return run.worktrees.withSlot(async (slot) => {
    const ours = await target.tip();
    const merge = { bases: await mergeBases(run.project.root, ours, base.commit), ours, theirs: base.commit };
    return (await combine(run, slot, () => false, merge)).conflicts.length > 0;
  });
}

function tellOfRest(run: Run, { untrusted, inherited }: OpenFeedback): void {
  if (inherited.length > 0)
    noticeOnce(
      run,
      `These checks fail on the base too, so Ralph leaves them alone: ${listed(inherited.map(({ name }) => oneLine(name)))}.`,
    );
  if (untrusted.length > 0)
    noticeOnce(
      run,
      [
        'No agent has seen these comments, whose authors may not write to the repository. "pullRequest.trust" in the config can name them.',
        ...untrusted.slice(-20).map(({ author, url }) => `  ${author?.login ?? 'A deleted account'}: ${url}`),
      ].join('\n'),
    );
}
