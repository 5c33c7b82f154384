/** A git command that the user has started and not finished. */

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError } from '../base/errors';
import type { Checkout } from './checkout';
import { resolveCommit } from './history';

const FILES = { MERGE_HEAD: 'merge', 'rebase-merge': 'rebase', 'rebase-apply': 'rebase' };
const REFS = { CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' };

export async function operationInProgress({ root, gitDir }: Checkout): Promise<string | undefined> {
  const found = Object.entries({ ...FILES, ...REFS }).find(([file]) => existsSync(join(gitDir, file)));
  if (found || !existsSync(join(gitDir, 'reftable'))) return found?.[1];
  // A repository that keeps its refs in tables has no file for these.
  for (const [ref, operation] of Object.entries(REFS)) if (await resolveCommit(root, ref)) return operation;
  return undefined;
}

export async function assertNoOperation(checkout: Checkout): Promise<void> {
  const operation = await operationInProgress(checkout);
  if (operation) throw new RalphError(`A ${operation} is in progress. Finish it first.`);
}
