import { relativePath } from '../../workspace/files';
import type { EventOf } from '../protocol/events';
import type { RunEnding } from '../protocol/outcome';
import type { PrdPlan } from '../protocol/requests';
import type { BuildRun, PrdRun } from './context';
import { withPrdRun } from './openPrd';
import { buildPrd } from './prdRun';
import { refinePrd } from './refinePrd';
import { publishPrd, syncPrd } from './sync/sync';

const PRDS_AT_ONCE = 3;

/**
 * Builds each PRD, and returns the endings by name. Among several PRDs, `parallel` counts PRDs. Within a
 * single one, it counts stories. A PRD that has ended starts again when the user queues one of its stories.
 */
export async function buildPrds(run: BuildRun, plans: readonly PrdPlan[]): Promise<Map<string, RunEnding>> {
  const { parallel } = run.settings;
  const storiesAtOnce = plans.length > 1 ? 1 : (parallel ?? 1);
  const byName = new Map(plans.map((plan) => [relativePath(run.project.root, plan.file.path), plan]));
  const endings = new Map<string, RunEnding>();
  const active = new Map<string, Promise<unknown>>();
  const offered = new Set<EventOf<'storyQueued'>>();
  const newlyQueued = (name: string): EventOf<'storyQueued'>[] =>
    [...run.journal.state.queue.values()].filter((entry) => entry.prd === name && !offered.has(entry));

  for (;;) {
    const queued = run.control.nextQueued();
    for (const [name, plan] of byName) {
      const isDue = !endings.has(name) || (!run.signal.aborted && newlyQueued(name).length > 0);
      if (!isDue || active.has(name) || active.size >= (parallel ?? PRDS_AT_ONCE)) continue;
      for (const entry of newlyQueued(name)) offered.add(entry);
      const ended = withPrdRun(run, plan, (prdRun) => workOnPrd(prdRun, storiesAtOnce));
      active.set(
        name,
        ended.then((ending) => endings.set(name, ending)).finally(() => active.delete(name)),
      );
    }
    if (active.size === 0)
      return new Map([...byName.keys()].map((name) => [name, endings.get(name) as RunEnding]));
    await Promise.race([...active.values(), queued]);
  }
}

async function workOnPrd(prdRun: PrdRun, storiesAtOnce: number): Promise<RunEnding> {
  const { sync, story, refinement, opensPullRequest } = prdRun.run.request;
  if (sync) return syncPrd(prdRun);
  if (story === undefined && refinement !== undefined) return refinePrd(prdRun, refinement);
  const ending = await buildPrd(prdRun, storiesAtOnce);
  return opensPullRequest ? publishPrd(prdRun, ending) : ending;
}
