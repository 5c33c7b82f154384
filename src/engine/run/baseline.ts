/** The checks run once before any story, so that an agent is never blamed for what was broken already. */
import { hasProblem } from '../../base/errors';
import { indexWith } from '../../git/snapshot';
import { CommitHooks } from '../checkout/gitHooks';
import { cannotStartError, programNotFound } from '../checkout/programNotFound';
import type { StoryCheckout } from '../checkout/storyCheckout';
import { InWorktrees } from '../isolation/inWorktrees';
import { RunEnd } from '../protocol/outcome';
import { notice } from '../store/journal';
import { inStep } from '../store/step';
import type { CheckRun } from '../verify/checks';
import type { PrdRun, Run } from './context';
import { hooksThatCannotStart } from './start/missingPrograms';

export function runChecksFirst(prdRun: PrdRun<Run>): ReturnType<typeof runChecksOnTip> {
  return runChecksOnTip(prdRun, 'Running the checks first');
}

/** By default, the PRD's checks. Whatever they write is undone. */
export function runChecksOnTip(
  { run, name, isolation, checks }: PrdRun<Run>,
  step: string,
  commands?: readonly string[],
): Promise<CheckRun & { log: string }> {
  return isolation.withTemporaryCheckout(
    'checks',
    (checkout) =>
      inStep(run, name, step, async (log) => {
        const result = await checks.run(run, checkout, log, { commands });
        checks.history.note(checkout.snapshot.tree, result.suite);
        return { ...result, log: log.name };
      }),
    (paths) => (checks.outputs = [...new Set([...checks.outputs, ...paths])]),
  );
}

export async function runBaseline(prdRun: PrdRun, resumed: StoryCheckout | undefined): Promise<void> {
  const { run, checks } = prdRun;
  // Half a story is in the files, so a failing check proves nothing. The run that began it has settled this.
  if (resumed) {
    checks.outputs = resumed.record.checkOutputs ?? [];
    for (const command of resumed.record.counted ?? []) checks.history.counted.add(command);
    return checks.excuse(resumed.record.excused ?? []);
  }
  const { results, failure, log, suite } = await runChecksFirst(prdRun);
  if (!failure) return;
  const [cannotStart] = [...suite].flatMap(([command, check]) => {
    const program = programNotFound(check);
    return program
      ? cannotStartError(
          `The check "${command}"`,
          program,
          run.project,
          prdRun.isolation instanceof InWorktrees,
        )
      : [];
  });
  const setup = run.journal.state.run?.notices.find((each) => hasProblem(each, 'setup-failed'));
  const cause = setup ? ` That is likely because ${setup.message}` : '';
  const message =
    cannotStart?.message ?? `${failure.reason.replace(/\.$/, '')} before any story was started.${cause}`;
  const { baseline } = run.settings;
  const policy =
    baseline !== 'stop'
      ? baseline
      : await run.askBaselinePolicy({
          problem: { code: 'checks-fail-already' },
          message,
          choices: [
            { id: 'require', label: 'Have It Fixed First' },
            { id: 'ignore', label: 'Ignore It' },
          ],
          hint: (cannotStart ?? setup) ? undefined : 'Fix it, or choose another baseline policy.',
        });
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
export async function assertHooksStart({ run, name, isolation }: PrdRun): Promise<void> {
  if (
    !run.settings.commit ||
    run.settings.baseline === 'require' ||
    !(await hooksThatCannotStart(run.checkout)).has('pre-commit')
  )
    return;
  const error = await isolation.withTemporaryCheckout('hooks', (checkout) =>
    inStep(run, name, 'Trying the pre-commit hook', async (log) => {
      const hooks = await CommitHooks.of(run, checkout, log);
      await hooks.refusal('pre-commit', await indexWith(checkout.root, checkout.snapshot, []));
      return (
        hooks.missingProgram &&
        cannotStartError('The pre-commit hook', hooks.missingProgram, checkout, checkout.record.isWorktree)
      );
    }),
  );
  if (error) throw new RunEnd('not-started', error.message, ...error.problems);
}
