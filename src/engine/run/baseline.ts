/** The checks run once before any story, so that an agent is never blamed for what was broken already. */
import { hasProblem } from '../../base/errors';
import { pathMatcher } from '../../git/paths';
import { isFailed } from '../../testRunners/results';
import { isLockfile } from '../../workspace/lockfiles';
import { RunEnd } from '../protocol/outcome';
import { cannotStartError, programNotFound } from '../session/programNotFound';
import { notice } from '../store/journal';
import { inStep } from '../store/step';
import type { CheckRun } from '../verify/checks';
import { hasFailed, testsOf } from '../verify/runCheck';
import { runGitHook } from '../worktrees/gitHooks';
import { reportSetUpFailure } from '../worktrees/setUp';
import type { Worktree } from '../worktrees/worktree';
import type { PrdRun, Run } from './context';
import { askAboutFirstChecks } from './firstFailure';
import { checkPlaceFor } from './references';
import { hooksThatCannotStart } from './start/missingPrograms';
import { orWithoutSandbox } from './start/sandbox';

type TipRun = CheckRun & { log: string; worktree: Worktree };

export function runChecksFirst(prdRun: PrdRun<Run>): Promise<TipRun> {
  return runChecksOnTip(prdRun, 'Running the checks first');
}

/** By default, the PRD's checks. */
export function runChecksOnTip(
  prdRun: PrdRun<Run>,
  step: string,
  commands?: readonly string[],
): Promise<TipRun> {
  const { run, name, target, checks } = prdRun;
  return run.worktrees.withSlot(async (slot) => {
    const [tip, place] = await Promise.all([target.tip(), checkPlaceFor(prdRun, slot)]);
    return inStep(run, name, step, async (log) => {
      reportSetUpFailure(run, await place.checkOut(tip, { log }));
      const result = await orWithoutSandbox(
        run,
        log,
        'The checks pass',
        () => checks.run(run, place.worktree, log, { commands }),
        ({ suite }) => {
          const failed = [...suite.values()].filter(hasFailed);
          const faults = failed.length + testsOf(suite).filter(isFailed).length;
          return { faults, refusals: failed.flatMap(({ refusals = [] }) => refusals) };
        },
      );
      checks.history.note(tip, result.suite);
      const { unstaged } = await place.worktree.files.status();
      const isLocal = pathMatcher([...place.worktree.localPaths, ...place.worktree.givenPaths]);
      const written = unstaged.flatMap(({ path, kind }) =>
        kind === 'added' && !isLockfile(path) && !isLocal(path) ? path : [],
      );
      checks.outputs = [...new Set([...checks.outputs, ...written])];
      return { ...result, log: log.name, worktree: place.worktree };
    });
  });
}

export async function runBaseline(prdRun: PrdRun, baseline = prdRun.run.settings.baseline): Promise<void> {
  const { run, checks } = prdRun;
  if (checks.commands(run.project).length === 0) return;
  const first = await runChecksFirst(prdRun);
  const { results, failure, log, suite } = first;
  if (!failure) return;

  const [cannotStart] = [...suite].flatMap(([command, check]) => {
    const program = programNotFound(check);
    return program ? cannotStartError(`The check "${command}"`, program) : [];
  });
  const setup = run.journal.state.run?.notices.find((each) => hasProblem(each, 'setup-failed'));
  const cause = setup ? ` That is likely because ${setup.message}` : '';
  const message =
    cannotStart?.message ?? `${failure.reason.replace(/\.$/, '')} before any story was started.${cause}`;
  const policy =
    baseline !== 'stop'
      ? baseline
      : await run.askBaselinePolicy(() => askAboutFirstChecks(run, message, first));
  if (policy === 'require')
    checks.inherited = {
      ...failure,
      log,
      commands: results.filter(({ outcome }) => outcome === 'failed').map(({ command }) => command),
    };
  else checks.excuseFailed(results);
  notice(
    run,
    `${message} ${policy === 'require' ? 'The first story has to fix it.' : 'Ralph ignores it until it has passed once.'}`,
  );
}

/** A hook that seems to lack its program is run once, with nothing to commit, before an agent is paid. */
export async function assertHooksStart(prdRun: PrdRun): Promise<void> {
  const { run, name, target } = prdRun;
  if (
    !run.settings.commit ||
    run.settings.baseline === 'require' ||
    !(await hooksThatCannotStart(run.checkout)).has('pre-commit')
  )
    return;
  const refusal = await run.worktrees.withSlot(async (slot) => {
    const [tip, place] = await Promise.all([target.tip(), checkPlaceFor(prdRun, slot)]);
    return inStep(run, name, 'Trying the pre-commit hook', async (log) => {
      reportSetUpFailure(run, await place.checkOut(tip, { log }));
      return runGitHook(run, place.worktree, log, 'pre-commit');
    });
  });
  const program = refusal && programNotFound(refusal);
  const error = program && cannotStartError('The pre-commit hook', program);
  if (error) throw new RunEnd('not-started', error.message, ...error.problems);
}
