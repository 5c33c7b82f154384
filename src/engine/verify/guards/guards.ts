/** Guards against work that passes the checks by weakening them. */
import { fileAt } from '../../../git/history';
import type { Change } from '../../../git/status';
import type { Story } from '../../../prd/model';
import { isSetting } from '../../checkout/managedPaths';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { isAskedFor } from './asked';
import { mayDefineChecks, rewrittenChecks } from './checkCommands';
import type { Violation, Edit } from './edit';
import { lostTests, mayHoldTests } from './tests';

export interface Guarded {
  changes: readonly Change[];
  /** Git-ignored settings that the agent changed. */
  tampered: readonly string[];
  checks: readonly string[];
}

const MOST_NAMED = 3;

/** Why the user has to look at this work, if they do. */
export async function guardReason(
  story: Story,
  checkout: StoryCheckout,
  { changes, tampered, checks }: Guarded,
): Promise<string | undefined> {
  const settings = [
    ...changes.map(({ path }) => path).filter((path) => isSetting(checkout.paths, path)),
    ...tampered,
  ];
  const watched = changes.filter(({ path }) => mayHoldTests(path) || mayDefineChecks(path));
  // New files matter only as places that older tests may have moved to.
  const edits = watched.every(({ kind }) => kind === 'added') ? [] : await editsOf(checkout, watched);
  const violations: Violation[] = [
    ...lostTests(edits),
    ...rewrittenChecks(edits, checks, checkout.paths.folder),
    ...settings.map((path): Violation => ({ kind: 'setting', path, what: `changed Ralph's own ${path}` })),
  ].filter((violation) => !isAskedFor(story, violation));
  if (violations.length === 0) return undefined;
  const more = violations.length > MOST_NAMED ? `, and ${violations.length - MOST_NAMED} more` : '';
  return `The agent ${violations
    .slice(0, MOST_NAMED)
    .map(({ what }) => what)
    .join('; ')}${more}. The story does not ask for that.`;
}

async function editsOf(checkout: StoryCheckout, changes: readonly Change[]): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const { path, kind } of changes) {
    const before = kind === 'added' ? undefined : await fileAt(checkout.root, checkout.snapshot.tree, path);
    edits.push({ path, before: before?.toString(), after: checkout.managed.current(path)?.toString() });
  }
  return edits;
}
