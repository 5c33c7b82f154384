/** Guards against work that passes the checks by weakening them. */
import { fileAt } from '../../../git/history';
import type { Change } from '../../../git/status';
import type { Story } from '../../../prd/model';
import { relativePath } from '../../../workspace/files';
import type { Candidate } from '../../checkout/candidate';
import { isSetting } from '../../checkout/managedPaths';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { isAskedFor } from './asked';
import { mayDefineChecks, rewrittenChecks } from './checkCommands';
import type { Edit, Violation } from './edit';
import { lostTests, mayHoldTests } from './tests';

const MOST_NAMED = 3;
const LARGEST_READ = 4 * 1024 * 1024;
const HOOK_CONFIG = /^(?:\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$/;

/** Why the user has to look at this work, if they do. */
export async function guardReason(
  story: Story,
  checkout: StoryCheckout,
  candidate: Candidate,
  checks: readonly string[],
): Promise<string | undefined> {
  const { changes, tampered } = candidate.work;
  const settings = [
    ...changes.map(({ path }) => path).filter((path) => isSetting(checkout.paths, path)),
    ...tampered,
  ];
  const watched = changes.filter(({ path }) => mayHoldTests(path) || mayDefineChecks(path));
  // New files matter only as places that older tests may have moved to.
  const edits = watched.every(({ kind }) => kind === 'added')
    ? []
    : await editsOf(checkout, candidate, watched);
  const violations: Violation[] = [
    ...lostTests(edits),
    ...rewrittenChecks(edits, checks, checkout.paths.folder),
    ...changedHooks(checkout, changes),
    ...settings.map((path): Violation => ({ kind: 'setting', path, what: `changed Ralph's own ${path}` })),
  ].filter((violation) => !isAskedFor(story, violation));
  if (violations.length === 0) return undefined;
  const more = violations.length > MOST_NAMED ? `, and ${violations.length - MOST_NAMED} more` : '';
  return `The agent ${violations
    .slice(0, MOST_NAMED)
    .map(({ what }) => what)
    .join('; ')}${more}. The story does not ask for that.`;
}

async function editsOf(
  { root }: StoryCheckout,
  candidate: Candidate,
  changes: readonly Change[],
): Promise<Edit[]> {
  const { from, to } = await candidate.range();
  const textAt = async (tree: string, path: string): Promise<string | undefined> =>
    (await fileAt(root, tree, path, LARGEST_READ))?.toString();
  const edits: Edit[] = [];
  for (const { path, kind } of changes)
    edits.push({
      path,
      before: kind === 'added' ? undefined : await textAt(from, path),
      after: kind === 'deleted' ? undefined : ((await textAt(to, path)) ?? ''),
    });
  return edits;
}

/** Hooks that git tracks, and the config of the tools that run them. Husky keeps its scripts above its hooks. */
function changedHooks({ root, hooks }: StoryCheckout, changes: readonly Change[]): Violation[] {
  if (!hooks || hooks.names.length === 0) return [];
  const folder = `${relativePath(root, hooks.dir).replace(/\/_$/, '')}/`;
  return changes
    .filter(({ path, kind }) => path.startsWith(folder) || (kind !== 'added' && HOOK_CONFIG.test(path)))
    .map(({ path }) => ({ kind: 'hook', path, what: `changed the git hook ${path}` }));
}
