/** Guards against work that passes the checks by weakening them. */
import type { Checkout } from '../../../git/checkout';
import { hooksIn, readGitConfig } from '../../../git/config';
import type { Change } from '../../../git/status';
import { relativePath } from '../../../workspace/files';
import type { Candidate } from '../../landing/candidate';
import { isSetting } from '../../session/managedPaths';
import { type Gate, needsReview, type Submission } from '../gates';
import { testsOf } from '../runCheck';
import { isAskedFor } from './asked';
import { mayDefineChecks, rewrittenChecks } from './checkCommands';
import type { Edit, Violation } from './edit';
import { lostTests, mayHoldTests } from './tests';

const MOST_NAMED = 3;
const HOOK_CONFIG = /^(?:\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$/;

export interface Violations {
  /** The story's own words ask for these. */
  asked: Violation[];
  unasked: Violation[];
}

const found = new WeakMap<Candidate, Violations>();

/** Where Ralph counts the tests, what touches them goes to the reviewer instead of the user. */
export const guardsPass: Gate = async (submission) => {
  const { unasked } = await violationsOf(submission);
  const violations = unasked.filter((violation) => !(isAboutTests(violation) && areCounted(submission)));
  if (violations.length === 0) return {};
  const named = violations.slice(0, MOST_NAMED).map(({ what }) => what);
  const more = violations.length > MOST_NAMED ? `, and ${violations.length - MOST_NAMED} more` : '';
  return { objection: needsReview(`The agent ${named.join('; ')}${more}. The story does not ask for that.`) };
};

export function isAboutTests({ kind }: Violation): boolean {
  return kind === 'test' || kind === 'check';
}

export function areCounted({ tests }: Submission): boolean {
  return !!tests && tests.selective.size === 0 && testsOf(tests.before).some(({ title }) => title);
}

export async function violationsOf(submission: Submission): Promise<Violations> {
  const { story, paths, candidate, files, checks, place } = submission;
  const known = found.get(candidate);
  if (known) return known;
  const { changes } = candidate;
  const settings = changes.map(({ path }) => path).filter((path) => isSetting(paths, path));
  const watched = changes.filter(({ path }) => mayHoldTests(path) || mayDefineChecks(path));
  const edits: Edit[] = [];
  // New files matter only as places that older tests may have moved to.
  for (const { path } of watched.every(({ kind }) => kind === 'added') ? [] : watched)
    edits.push({ path, before: files.before(path), after: files.after(path) });
  const all: Violation[] = [
    ...lostTests(files, edits),
    ...rewrittenChecks(edits, checks.commands(place.worktree, story), paths.folder),
    ...(await changedHooks(submission.session.checkout, changes)),
    ...settings.map((path): Violation => ({ kind: 'setting', path, what: `changed Ralph's own ${path}` })),
  ];
  const asked = all.filter((violation) => isAskedFor(story, violation));
  const violations = { asked, unasked: all.filter((violation) => !asked.includes(violation)) };
  found.set(candidate, violations);
  return violations;
}

/** Hooks that git tracks, and the config of the tools that run them. Husky keeps its scripts above its hooks. */
async function changedHooks(checkout: Checkout, changes: readonly Change[]): Promise<Violation[]> {
  const { hooksDir } = await readGitConfig(checkout);
  if (hooksIn(hooksDir).length === 0) return [];
  const folder = `${relativePath(checkout.root, hooksDir).replace(/\/_$/, '')}/`;
  return changes
    .filter(({ path, kind }) => path.startsWith(folder) || (kind !== 'added' && HOOK_CONFIG.test(path)))
    .map(({ path }) => ({ kind: 'hook', path, what: `changed the git hook ${path}` }));
}
