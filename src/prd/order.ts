import { isPending, type Prd, type Story } from './model';

/** The stories in the order a run takes them when nothing waits: lowest priority first, then file order. */
export function byPriority(stories: readonly Story[]): Story[] {
  const rank = (story: Story): number => story.stage ?? story.priority ?? Number.MAX_VALUE;
  return stories.toSorted((a, b) => rank(a) - rank(b));
}

export function readyStories(prd: Prd, countsAsDone: (story: Story) => boolean = () => false): Story[] {
  const isReady = (story: Story): boolean =>
    story.dependsOn.every((each) => each.story && (each.story.done || countsAsDone(each.story)));
  return byPriority(prd.stories.filter((story) => isPending(story) && isReady(story)));
}

/**
 * Whether the order of a list lets these stories start. `open` are those that are still to be built.
 * One that depends on a later stage has to let that go first.
 */
export function stageTest(open: readonly Story[]): (batch: readonly Story[]) => boolean {
  const holders = open
    .filter(
      ({ stage, dependsOn }) =>
        stage !== undefined && !dependsOn.some(({ story }) => !story?.done && (story?.stage ?? 0) > stage),
    )
    .sort((a, b) => (a.stage ?? 0) - (b.stage ?? 0));
  return (batch) => {
    const first = holders.find((story) => !batch.includes(story))?.stage ?? Infinity;
    return batch.every(({ stage = 0 }) => stage <= first);
  };
}

/** Numbered stories with no stated dependencies build on each other, so one failure ends their run. */
export function isSequence(prd: Prd): boolean {
  return (
    prd.dialect === 'json' &&
    prd.options.tag === undefined &&
    prd.stories.some((story) => story.priority !== undefined) &&
    prd.stories.every((story) => story.dependsOn.length === 0)
  );
}

/** Every story after its dependencies, otherwise in file order; and each circle of dependencies. */
export function dependencyOrder(stories: readonly Story[]): { order: Story[]; cycles: Story[][] } {
  const order: Story[] = [];
  const cycles: Story[][] = [];
  const visits = new Map<Story, 'open' | 'in-cycle' | 'closed'>();
  for (const root of stories) {
    if (visits.has(root)) continue;
    // A chain can be 10,000 stories long, which recursion would not survive.
    const path = [{ story: root, next: 0 }];
    visits.set(root, 'open');
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const dependency = top.story.dependsOn[top.next++];
      const target = dependency?.story;
      if (!dependency) {
        visits.set(top.story, 'closed');
        order.push(top.story);
        path.pop();
      } else if (target && !visits.has(target)) {
        visits.set(target, 'open');
        path.push({ story: target, next: 0 });
      } else if (target && visits.get(target) === 'open') {
        const cycle = path
          .slice(path.findLastIndex((step) => step.story === target))
          .map((step) => step.story);
        for (const story of cycle) visits.set(story, 'in-cycle');
        cycles.push(cycle);
      }
    }
  }
  return { order, cycles };
}
