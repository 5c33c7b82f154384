import type { StoryCheckout } from '../checkout/storyCheckout';
import { RunEnd } from '../protocol/outcome';
import { type Question, unanswered } from '../protocol/questions';
import { notice } from '../store/journal';
import { inStep } from '../store/step';
import type { PrdRun } from './context';

/** Runs the checks once before any story, so that an agent is never blamed for what was broken already. */
export async function runBaseline(
  { run, name, isolation, checks }: PrdRun,
  resumed: StoryCheckout | undefined,
): Promise<void> {
  // Half a story is in the tree, so a red check proves nothing. The run that began it has settled this.
  if (resumed) return checks.excuse(resumed.record.excused ?? []);
  const { results, failure } = await isolation.withTemporaryCheckout('checks', (checkout) =>
    inStep(run, name, 'Running the checks first', (log) =>
      checks.run(run, checkout, log, { findsAll: true }),
    ),
  );
  if (!failure) return;
  const question: Question<'Have It Fixed First' | 'Ignore It'> = {
    kind: 'baseline',
    message: `${failure.reason.replace(/\.$/, '')} before any story was started.`,
    choices: ['Have It Fixed First', 'Ignore It'],
    hint: 'Fix it; or run with --baseline require to have the first story fix it, or --baseline ignore to count it once it passes.',
  };
  let policy = run.settings.baseline;
  if (policy === 'stop') {
    const answer = await (run.baselineAnswer ??= run.host.ask(question, run.control.signal));
    if (!answer) throw new RunEnd('not-started', unanswered(question));
    policy = answer.choice === 'Ignore It' ? 'ignore' : 'require';
  }
  if (policy === 'require') checks.inherited = failure;
  else checks.excuseFailed(results);
  notice(
    run,
    `${question.message} ${policy === 'require' ? 'The first story has to fix it.' : 'It counts from the first time that it passes.'}`,
  );
}
