import { listed } from '../../base/text';
import { settleGenerated } from '../checkout/generated';
import type { CheckRun } from './checks';
import type { Finding, Gate, StoryTests, Submission } from './gates';
import type { Suite } from './runCheck';
import { StoryFiles } from './storyFiles';
import { runTrial } from './tests/runTrial';
import { isSelective } from './tests/selective';

/** The checks see the candidate alone, without the files that git would not record. */
export const checksPass: Gate = (submission) => check(submission, true);

/** For work that the user has approved with those files. */
export const checksPassWithLeftOut: Gate = (submission) => check(submission, false);

/** Runs the checks, and again if the files changed under them. */
async function check(submission: Submission, hidesLeftOut: boolean): Promise<Finding> {
  const { session, checkout, story, checks, log } = submission;
  if (checks.commands(checkout, story).length === 0) return {};
  for (let { candidate } = submission, mayRewrite = true; ;) {
    await candidate.tree();
    const before = await testsBefore({ ...submission, candidate });
    const old = { suite: before, hasChanged: StoryFiles.of({ checkout, candidate }).hasChanged };
    const runChecks = (): Promise<CheckRun> => checks.run(session, checkout, log, { story, old });
    const hidden = candidate.work.leftOut.filter((path) => hidesLeftOut && checkout.ignored.canUndo(path));
    if (hidden.length > 0) log.line(`The checks run without ${listed(hidden)}, which git would not record`);
    const { results, failure, suite } = await checkout.ignored.without(hidden, runChecks);
    if (failure && hidden.length > 0) log.line('Trying the checks with those files');
    const needsHidden = failure !== undefined && hidden.length > 0 && !(await runChecks()).failure;

    const commands = {
      name: 'the checks',
      havePassed: !failure,
      mayRewrite: mayRewrite || failure !== undefined,
    };
    const settled = await settleGenerated(checkout, candidate, commands);
    candidate = settled.candidate;
    const finding = { candidate, evidence: { checks: results } };
    if (needsHidden) {
      const reason = `The checks pass only with ${listed(hidden)}, which git would not record. A fresh clone would fail them.`;
      return { ...finding, objection: { is: 'failed', failure: { ...failure, reason }, isReviewable: true } };
    }
    if (failure) return { ...finding, objection: { is: 'failed', failure } };
    if (!settled.changedBy)
      return { ...finding, tests: await storyTests({ ...submission, candidate }, before, suite) };
    mayRewrite &&= settled.changedBy === 'user';
    log.line('Files changed while the checks ran. Checking again');
  }
}

function testsBefore(submission: Submission): Promise<Suite> {
  const { checkout, story, candidate, checks, log } = submission;
  return checks.history.before(checkout, checks.commands(checkout, story), (commands) => {
    log.line("Running the tests without the story's changes, to see which passed before it");
    return runTrial(submission, new Map(candidate.changes.map(({ path }) => [path, undefined])), commands);
  });
}

async function storyTests(submission: Submission, before: Suite, now: Suite): Promise<StoryTests> {
  const selective = new Set<string>();
  for (const [command, check] of now)
    if (submission.checks.history.counted.has(command) || check.tests.length > 0)
      if (await isSelective(StoryFiles.of(submission), submission.checkout.paths.folder, command, check))
        selective.add(command);
  return { before, now, selective };
}
