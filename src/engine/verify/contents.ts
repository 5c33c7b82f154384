/** The gates on what a candidate holds: no secret, and no huge file. */
import { createReadStream } from 'node:fs';
import { listed } from '../../base/text';
import { git, unlessRefused } from '../../git/git';
import { onDisk } from '../../git/paths';
import { readWorkingFile, statOf } from '../../git/workingFiles';
import { MaskedStream, maskSecrets, SecretFinder } from '../../secrets/secrets';
import type { Candidate } from '../checkout/candidate';
import type { StoryCheckout } from '../checkout/storyCheckout';
import { type Gate, needsReview } from './gates';

const LARGEST_MB = 50;
// A story may add tens of thousands of small files, and a stream for each takes minutes.
const READ_AT_ONCE = 1024 * 1024;

async function hugeFiles({ root }: StoryCheckout, candidate: Candidate): Promise<string[]> {
  const largest = LARGEST_MB * 1024 * 1024;
  const huge: string[] = [];
  for (const { path } of candidate.changes.filter(
    ({ kind, path }) => kind === 'added' && (statOf(root, path)?.size ?? 0) > largest,
  )) {
    // With Git LFS, what is committed is a small pointer.
    const size = await unlessRefused(git(root, ['cat-file', '-s', `:0:${path}`], { index: candidate.index }));
    if (size === undefined || Number(size) > largest) huge.push(path);
  }
  return huge;
}

export const holdsNoHugeFile: Gate = async ({ checkout, candidate }) => {
  const huge = await hugeFiles(checkout, candidate);
  return huge.length > 0
    ? {
        objection: needsReview(
          `The work adds ${listed(huge)}, of over ${LARGEST_MB} MB. Once committed, that stays in the history.`,
        ),
      }
    : {};
};

export const holdsNoSecret: Gate = async ({ checkout, candidate }) => {
  const suspects = await secretsInChangedFiles(checkout, candidate);
  if (suspects.size === 0) return {};
  const heldBy = async (...where: string[]): Promise<Set<string>> => {
    const args = ['grep', '-h', '--only-matching', '--text', '--fixed-strings', '-f', '-', ...where, '--'];
    const options = { input: [...suspects.keys()].join('\n'), index: candidate.index };
    return new Set((await unlessRefused(git(checkout.root, args, options)))?.split('\n'));
  };
  // A filter such as git-crypt keeps what is in the file out of the commit.
  const [now, before] = [await heldBy('--cached'), await heldBy(candidate.parent, candidate.base)];
  const fresh = [...suspects]
    .filter(([value]) => now.has(value) && !before.has(value))
    .map(([, where]) => where);
  if (fresh.length === 0) return {};
  const reason = maskSecrets(`The work contains a secret: ${listed([...new Set(fresh)])}.`);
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

/** Each secret, with what it is and where. */
async function secretsInChangedFiles(
  checkout: StoryCheckout,
  candidate: Candidate,
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  // A huge file goes to the user in any case.
  const huge = new Set(await hugeFiles(checkout, candidate));
  for (const { path } of candidate.changes) {
    if (huge.has(path) || !statOf(checkout.root, path)?.isFile()) continue;
    const finder = new SecretFinder(({ value, what }) =>
      found.set(value.trim().split('\n').at(-1) ?? '', `${what} in ${path}`),
    );
    const stream = new MaskedStream(() => undefined, finder);
    const small = readWorkingFile(checkout.root, path, READ_AT_ONCE);
    if (small) stream.write(small.toString());
    else
      for await (const text of createReadStream(onDisk(checkout.root, path), 'utf8'))
        stream.write(text as string);
    stream.flush();
  }
  return found;
}
