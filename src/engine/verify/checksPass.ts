import { listed } from '../../base/text';
import { settleGenerated } from '../checkout/generated';
import type { CheckRun } from './checks';
import type { Finding, Gate, Submission } from './gates';

/** The checks see the candidate alone, without the files that git would not record. */
export const checksPass: Gate = (submission) => check(submission, true);

/** For work that the user has approved with those files. */
export const checksPassWithLeftOut: Gate = (submission) => check(submission, false);

/** Runs the checks, and again if the files changed under them. */
async function check(
  { session, checkout, story, candidate: given, checks, log }: Submission,
  hidesLeftOut: boolean,
): Promise<Finding> {
  const runChecks = (): Promise<CheckRun> => checks.run(session, checkout, log, { story });
  if (checks.commands(checkout, story).length === 0) return {};
  for (let candidate = given, mayRewrite = true; ;) {
    await candidate.tree();
    const hidden = candidate.work.leftOut.filter((path) => hidesLeftOut && checkout.ignored.canUndo(path));
    if (hidden.length > 0) log.line(`The checks run without ${listed(hidden)}, which git would not record`);
    const { results, failure } = await checkout.ignored.without(hidden, runChecks);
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
    if (!settled.changedBy) return finding;
    mayRewrite &&= settled.changedBy === 'user';
    log.line('Files changed while the checks ran. Checking again');
  }
}
