import { rmdirSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { RalphError, unlessSystemError } from '../base/errors';
import type { TextEdit } from '../prd/model';
import { applyEdits } from '../prd/text';
import { readDocument, writeText } from '../workspace/files';

/** A change to one file that nobody has agreed to yet. */
export interface Proposal {
  path: string;
  /** Absent for a new file. */
  before?: string;
  edits: TextEdit[];
}

export function textAfter({ before = '', edits }: Proposal): string {
  return applyEdits(before, edits);
}

/** `current` is the file's text now. */
export function assertCurrent({ path, before }: Proposal, current: string | undefined): void {
  if (current !== before)
    throw new RalphError(
      `${basename(path)} has changed meanwhile, so Ralph has left it as it is. Try again.`,
    );
}

export function writeProposals(proposals: readonly Proposal[]): void {
  for (const proposal of proposals) assertCurrent(proposal, readDocument(proposal.path));
  for (const proposal of proposals) writeText(proposal.path, textAfter(proposal));
}

/** Takes back a new PRD whose run was called off, with the folders that it leaves empty. */
export function withdraw({ path }: Proposal, ralphDir: string): void {
  rmSync(path, { force: true });
  // The first folder that holds something else ends this.
  unlessSystemError(() => {
    for (const folder of new Set([dirname(path), ralphDir])) rmdirSync(folder);
  });
}
