/** Guards against work that passes the checks by weakening them. */
import { fileAt } from '../../../git/history';
import type { Change } from '../../../git/status';
import type { Story } from '../../../prd/model';
import { isSetting } from '../../checkout/managedPaths';
import type { Bench } from '../../checkout/storyCheckout';
import { isAskedFor } from './asked';
import { mayDefineChecks, rewrittenChecks } from './checkCommands';
import type { Breach, Edit } from './edit';
import { lostTests, mayHoldTests } from './tests';

export interface Guarded {
  changes: readonly Change[];
  /** Git-ignored settings that the agent changed. */
  tampered: readonly string[];
  checks: readonly string[];
}

const MOST_NAMED = 3;

/** Why a person has to look at this work, if they do. */
export async function guardReason(
  story: Story,
  bench: Bench,
  { changes, tampered, checks }: Guarded,
): Promise<string | undefined> {
  const settings = [
    ...changes.map(({ path }) => path).filter((path) => isSetting(bench.paths, path)),
    ...tampered,
  ];
  const watched = changes.filter(({ path }) => mayHoldTests(path) || mayDefineChecks(path));
  // New files matter only as places that older tests may have moved to.
  const edits = watched.every(({ kind }) => kind === 'added') ? [] : await editsOf(bench, watched);
  const breaches: Breach[] = [
    ...lostTests(edits),
    ...rewrittenChecks(edits, checks, bench.paths.folder),
    ...settings.map((path): Breach => ({ kind: 'setting', path, what: `changed Ralph's own ${path}` })),
  ].filter((breach) => !isAskedFor(story, breach));
  if (breaches.length === 0) return undefined;
  const more = breaches.length > MOST_NAMED ? `, and ${breaches.length - MOST_NAMED} more` : '';
  return `The agent ${breaches
    .slice(0, MOST_NAMED)
    .map(({ what }) => what)
    .join('; ')}${more}. The story does not ask for that.`;
}

async function editsOf(bench: Bench, changes: readonly Change[]): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const { path, kind } of changes) {
    const before = kind === 'added' ? undefined : await fileAt(bench.root, bench.snapshot.tree, path);
    edits.push({ path, before: before?.toString(), after: bench.own.current(path)?.toString() });
  }
  return edits;
}
