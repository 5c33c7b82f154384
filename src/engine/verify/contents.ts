/** The gates on what a candidate holds: no secret, and no huge file. */
import { StringDecoder } from 'node:string_decoder';
import { listed } from '../../base/text';
import { type EntryChange, streamBlobs } from '../../git/trees';
import { MaskedStream, SecretFinder } from '../../secrets/secrets';
import { type Gate, needsReview } from './gates';
import type { StoryFiles } from './storyFiles';
import { notCommitted } from '../session/committedSecrets';

const LARGEST_MB = 50;

function isHuge(files: StoryFiles, { kind, after }: EntryChange): boolean {
  return kind === 'added' && files.sizeOf(after) > LARGEST_MB * 1024 * 1024;
}

export const holdsNoHugeFile: Gate = ({ files }) => {
  const huge = files.changes.filter((change) => isHuge(files, change)).map(({ path }) => path);
  const reason = `The work adds ${listed(huge)}, of over ${LARGEST_MB} MB. Once committed, that stays in the history.`;
  return huge.length > 0 ? { objection: needsReview(reason) } : {};
};

export const holdsNoSecret: Gate = async ({ session: { project }, candidate, files }) => {
  const suspects = await secretsIn(project.root, files);
  const fresh = await notCommitted(project.root, candidate.parent, suspects);
  if (fresh.length === 0) return {};
  const reason = `The work contains a secret: ${listed(fresh)}.`;
  const detail =
    'Ralph does not commit secrets. Remove it, and read it from the environment or from a file that git ignores.';
  return {
    objection: {
      is: 'failed',
      failure: { reason, detail, problems: [{ code: 'holds-secret' }] },
      isReviewable: true,
    },
  };
};

/** Each secret in a changed file, with what it is and where. */
async function secretsIn(root: string, files: StoryFiles): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  // A huge file goes to the user in any case.
  for (const { path, after } of files.changes.filter(
    (change) => files.sizeOf(change.after) > 0 && !isHuge(files, change),
  )) {
    const finder = new SecretFinder(({ value, what }) =>
      found.set(value.trim().split('\n').at(-1) ?? '', `${what} in ${path}`),
    );
    const [stream, decoder] = [new MaskedStream(() => undefined, finder), new StringDecoder()];
    if (files.isRead(after)) stream.write(files.after(path) ?? '');
    else await streamBlobs(root, [after.id], (_id, _size, piece) => stream.write(decoder.write(piece)));
    stream.flush();
  }
  return found;
}
