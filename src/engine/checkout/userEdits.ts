/** Tells the user's edits in the editor from the agent's, where both may have changed a file. */
import { mergeTexts } from '../../git/apply';
import { fileAt } from '../../git/history';
import type { Change } from '../../git/status';
import { readWorkingFile } from '../../git/workingFiles';
import { MAX_BYTES } from '../../prd/limits';
import type { UserEdit } from '../protocol/state';
import { bytesAfter, bytesBefore, fingerprint, fingerprintAfter } from '../store/userEdits';
import type { StoryCheckout } from './storyCheckout';

export interface Authorship {
  /** Changes that the agent had a part in. */
  changes: Change[];
  /** Paths among them that hold something of the user's too. */
  shared: string[];
}

function editsByPath(checkout: StoryCheckout): Map<string, UserEdit[]> {
  const byPath = new Map<string, UserEdit[]>();
  for (const edit of checkout.userEdits()) byPath.set(edit.path, [...(byPath.get(edit.path) ?? []), edit]);
  return byPath;
}

export async function withoutUserEdits(checkout: StoryCheckout, all: readonly Change[]): Promise<Authorship> {
  const { root, snapshot, record } = checkout;
  const edits = editsByPath(checkout);
  const mixed = new Set<string>();
  for (const [path, own] of edits) {
    // If each edit replaced the one before and nothing came after, the agent never touched the file.
    const left = [fingerprint(await fileAt(root, snapshot.tree, path)), ...own.map(fingerprintAfter)];
    const found = [...own.map(({ before }) => before), fingerprint(readWorkingFile(root, path, MAX_BYTES))];
    const isRenamedWork = own.some(
      (edit) => 'from' in edit && edit.from !== undefined && mixed.has(edit.from),
    );
    if (isRenamedWork || left.some((version, index) => version !== found[index])) mixed.add(path);
  }
  const changes = all.filter(({ path }) => !edits.has(path) || mixed.has(path));
  // What was uncommitted before the story is the user's too.
  const uncommitted = new Set(record.isWorktree ? [] : snapshot.uncommitted);
  return {
    changes,
    shared: changes.map(({ path }) => path).filter((path) => mixed.has(path) || uncommitted.has(path)),
  };
}

/**
 * Each of these files as it would be with the user's edits alone, where they have edited it. `isMixed` says
 * that the agent's lines could not be told from theirs.
 */
export async function usersVersions(
  checkout: StoryCheckout,
  changes: readonly Change[],
): Promise<Map<string, { bytes?: Buffer; isMixed: boolean }>> {
  const { journal, root, snapshot } = checkout;
  const edits = editsByPath(checkout);
  const versions = new Map<string, { bytes?: Buffer; isMixed: boolean }>();
  for (const { path } of changes.filter((change) => edits.has(change.path))) {
    let version = { bytes: await fileAt(root, snapshot.tree, path), isMixed: false };
    for (const edit of edits.get(path) ?? []) {
      const [before, after] = [bytesBefore(journal, edit), bytesAfter(journal, edit)];
      const isRenamed = 'from' in edit && edit.from !== undefined;
      if (edit.type === 'fileDeleted') version = { bytes: undefined, isMixed: false };
      else if (!after) version = { bytes: readWorkingFile(root, path), isMixed: true };
      else if (edit.before === fingerprint(version.bytes))
        version = { bytes: after, isMixed: version.isMixed || isRenamed };
      else {
        const merged = before && version.bytes && (await mergeTexts(before, version.bytes, after));
        version = { bytes: merged ?? after, isMixed: version.isMixed || !merged };
      }
    }
    versions.set(path, version);
  }
  return versions;
}
