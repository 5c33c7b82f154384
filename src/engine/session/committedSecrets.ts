/** A secret that a commit holds already is no new leak. */

import { RalphError } from '../../base/errors';
import { listed } from '../../base/text';
import { unlessRefused, git } from '../../git/git';
import { SecretFinder } from '../../secrets/secrets';

/** What is said of each of these secrets, as far as the commit lacks it. */
export async function notCommitted(
  root: string,
  commit: string,
  suspects: ReadonlyMap<string, string>,
): Promise<string[]> {
  if (suspects.size === 0) return [];
  const search = ['grep', '-h', '--only-matching', '--text', '--fixed-strings', '-f', '-', commit, '--'];
  const old = new Set(
    (await unlessRefused(git(root, search, { input: [...suspects.keys()].join('\n') })))?.split('\n'),
  );
  return [...new Set([...suspects].flatMap(([value, what]) => (old.has(value) ? [] : what)))];
}

/** Ralph commits the PRD as the user has written it, so it cannot mask anything there. */
export async function assertHoldsNoSecret(
  root: string,
  commit: string,
  name: string,
  text: string,
): Promise<void> {
  const suspects = new Map<string, string>();
  new SecretFinder(({ value, what }) => suspects.set(value, what)).mask(text);
  const fresh = await notCommitted(root, commit, suspects);
  if (fresh.length > 0)
    throw new RalphError(
      `${name} holds ${listed(fresh)}, and Ralph would commit it. Take that out, and name its variable instead.`,
    );
}
