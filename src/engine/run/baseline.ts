/** The checks run once before any story, so that an agent is never blamed for what was broken already. */
import type { StoryCheckout } from '../checkout/storyCheckout';
import { notice } from '../store/journal';
import { inStep } from '../store/step';
import type { CheckRun } from '../verify/checks';
import type { PrdRun, Run } from './context';

export function runChecksFirst(prdRun: PrdRun<Run>): Promise<CheckRun> {
  return runChecksOnTip(prdRun, 'Running the checks first');
}

/** By default, the PRD's checks. Whatever they write is undone. */
export function runChecksOnTip(
  { run, name, isolation, checks }: PrdRun<Run>,
  step: string,
  commands?: readonly string[],
): Promise<CheckRun> {
  return isolation.withTemporaryCheckout(
    'checks',
    (checkout) =>
      inStep(run, name, step, async (log) => {
        const result = await checks.run(run, checkout, log, { commands });
        checks.history.note(checkout.snapshot.tree, result.suite);
        return result;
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
  const { results, failure } = await runChecksFirst(prdRun);
  if (!failure) return;
  const message = `${failure.reason.replace(/\.$/, '')} before any story was started.`;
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
          hint: 'Fix it, or choose another baseline policy.',
        });
  if (policy === 'require') checks.inherited = failure;
  else checks.excuseFailed(results);
  notice(
    run,
    `${message} ${policy === 'require' ? 'The first story has to fix it.' : 'It counts from the first time that it passes.'}`,
  );
}
