import { rmdirSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { applyPatch, structuredPatch } from 'diff';
import { RalphError, unlessSystemError } from '../base/errors';
import type { TextEdit } from '../prd/model';
import { applyEdits } from '../prd/text';
import { readDocument, writeText } from '../workspace/files';
import { parsePrd, formatOf } from '../prd/parse';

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

/** The same change for a file that has been edited meanwhile, provided that those edits only add or reword prose elsewhere. */
export function rebased(proposal: Proposal, current: string | undefined): Proposal {
  const { path, before } = proposal;
  if (before !== undefined && current !== undefined && current !== before) {
    const outline = (text: string): string =>
      JSON.stringify(
        parsePrd(text, formatOf(path, text)).stories.map(({ id, dependsOn }) => [
          id,
          dependsOn.map(({ value }) => value),
        ]),
      );
    const patch = structuredPatch('', '', before, textAfter(proposal), '', '', { context: 1 });
    const merged =
      outline(before) === outline(current) && applyPatch(current, patch, { autoConvertLineEndings: false });
    if (merged !== false)
      return { path, before: current, edits: [{ span: { start: 0, end: current.length }, text: merged }] };
  }
  assertCurrent(proposal, current);
  return proposal;
}

export function writeProposals(proposals: readonly Proposal[]): void {
  const current = proposals.map((proposal) => rebased(proposal, readDocument(proposal.path)));
  for (const proposal of current) writeText(proposal.path, textAfter(proposal));
}

/** Takes back a new PRD whose run was called off, with the folders that it leaves empty. */
export function withdraw({ path }: Proposal, ralphDir: string): void {
  rmSync(path, { force: true });
  // The first folder that holds something else ends this.
  unlessSystemError(() => {
    for (const folder of new Set([dirname(path), ralphDir])) rmdirSync(folder);
  });
}
