/** How the tests did before a story, which is mostly known from the checks of the story before. */
import { unlessRefused } from '../../../git/git';
import { changesIn } from '../../../git/trees';
import { isManaged, type ManagedPaths } from '../../session/managedPaths';
import type { CheckOutput, Suite } from '../runCheck';

// Stories that run side by side begin on different commits.
const MOST_KEPT = 8;

export class TestHistory {
  /** The commands that have run tests. */
  readonly counted = new Set<string>();
  private readonly newestFirst: { tree: string; suite: Suite }[] = [];

  note(tree: string, suite: Suite): void {
    for (const [command, { tests }] of suite) if (tests.length > 0) this.counted.add(command);
    this.newestFirst.unshift({ tree, suite });
    this.newestFirst.splice(MOST_KEPT);
  }

  /** The results of these commands on the story's base. `measure` has to find those that are not known, as after an edit by the user. */
  async before(
    root: string,
    paths: ManagedPaths,
    parent: string,
    commands: readonly string[],
    measure: (commands: string[]) => Promise<Suite>,
  ): Promise<Suite> {
    const found = new Map<string, CheckOutput>();
    const missing = (): string[] =>
      commands.filter((command) => this.counted.has(command) && !found.has(command));
    for (const { tree, suite } of this.newestFirst) {
      if (!missing().some((command) => suite.has(command))) continue;
      const changes = await unlessRefused(changesIn(root, { from: tree, to: parent }));
      if (!changes?.every(({ path }) => isManaged(paths, path))) continue;
      for (const [command, check] of suite) if (missing().includes(command)) found.set(command, check);
    }
    if (missing().length === 0) return found;
    const measured = await measure(missing());
    this.note(parent, measured);
    return new Map([...found, ...measured]);
  }
}
