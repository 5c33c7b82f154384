import { listed } from '../../base/text';
import { asksForLook } from '../../prd/browser';
import type { Story } from '../../prd/model';
import { RunEnd } from '../protocol/outcome';
import type { WorkingFolder } from '../session/session';
import { notice } from '../store/journal';
import { inStep } from '../store/step';
import { meansToLook, replayVisits, START_PAGE } from '../verify/visits/replay';
import { reportSetUpFailure } from '../worktrees/setUp';
import type { PrdRun, Run } from './context';
import { checkPlaceFor } from './references';
import { orWithoutSandbox } from './start/sandbox';

/** Before any agent is paid, Ralph makes sure that it can look at the page, or says that it cannot. */
function wantingLook(stories: readonly Story[]): string[] {
  return stories
    .filter(({ criteria, done }) => !done && criteria.some(({ text }) => asksForLook(text)))
    .map(({ id }) => id);
}

function consequence(ids: readonly string[]): string {
  return `Unless the agent looks with a tool of its own, ${listed(ids)} will be committed and wait for your review.`;
}

/** For `doctor` too. */
export function lookWarning(
  context: Pick<Run, 'project' | 'settings'>,
  place: WorkingFolder,
  stories: readonly Story[],
): string | undefined {
  const ids = context.settings.proof === 'off' ? [] : wantingLook(stories);
  const means = ids.length > 0 && meansToLook(context, place);
  return typeof means === 'string' ? `${means}. ${consequence(ids)}` : undefined;
}

export async function assertAppStarts(prdRun: PrdRun, stories: readonly Story[]): Promise<void> {
  const { run, name, target } = prdRun;
  const ids = wantingLook(stories);
  if (run.settings.proof === 'off' || ids.length === 0) return;
  const trouble = await run.worktrees.withSlot(async (slot) => {
    const place = await checkPlaceFor(prdRun, slot);
    return inStep(run, name, 'Starting the app first', async (log) => {
      reportSetUpFailure(run, await place.checkOut(await target.tip(), { log }));
      const warning = lookWarning(run, place.worktree, stories);
      if (warning) notice(run, warning);
      const replay = await orWithoutSandbox(
        run,
        log,
        'The app and the browser start',
        () => replayVisits(run, place.worktree, [{ name: START_PAGE }]),
        (each) => ({ faults: each?.trouble ? 1 : 0 }),
      );
      if (replay && !replay.trouble) log.line('✓ It answers');
      return replay?.trouble;
    });
  });
  if (!trouble) return;
  if (trouble.kind === 'browser' || run.settings.baseline !== 'stop')
    return notice(run, `${trouble.message}\n${consequence(ids)}`);
  throw new RunEnd(
    'not-started',
    `${trouble.message}\nFix that, or name another command under "app" in the config. ${listed(ids)} cannot be looked at without it.`,
    { code: 'app-fails' },
  );
}
