/** The gates on what a candidate holds: no secret, and no huge file. */
import { StringDecoder } from 'node:string_decoder';
import { listed } from '../../base/text';
import { git, unlessRefused } from '../../git/git';
import { statOf } from '../../git/workingFiles';
import { maskSecrets, SecretFinder } from '../../secrets/secrets';
import type { Candidate } from '../checkout/candidate';
import type { StoryCheckout } from '../checkout/storyCheckout';
import { type Gate, needsReview } from './gates';

const LARGEST_MB = 50;
const MOST_SECRETS = 50;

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
  const fresh: string[] = [];
  for (const [value, where] of await secretsAdded(checkout, candidate)) {
    const isHeld = await unlessRefused(
      git(
        checkout.root,
        ['grep', '--quiet', '--text', '--fixed-strings', '-f', '-', candidate.parent, '--'],
        { input: value },
      ),
    );
    if (isHeld === undefined) fresh.push(where);
  }
  if (fresh.length === 0) return {};
  const reason = maskSecrets(`The work holds a secret: ${listed([...new Set(fresh)])}.`);
  const detail =
    'Ralph commits no secret. Take it out, and read it from the environment or from a file that git ignores.';
  return {
    objection: {
      is: 'failed',
      failure: { reason, detail, problems: [{ code: 'holds-secret' }] },
      isReviewable: true,
    },
  };
};

/** Each secret in the lines that the candidate adds, with what it is and where. */
async function secretsAdded(checkout: StoryCheckout, candidate: Candidate): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  if (candidate.changes.length === 0) return found;
  const [finder, decoder] = [new SecretFinder(), new StringDecoder()];
  let [path, pending] = ['', ''];
  const scan = (text: string): void => {
    // One look at the whole piece is enough for nearly all of them.
    const secrets = finder.find(text);
    for (const part of text.split(/^(?=diff --git )/m)) {
      path = /^diff --git .* "?b\/(.*?)"?$/m.exec(part)?.[1] ?? path;
      for (const { value, what } of secrets)
        if (part.includes(value) && !found.has(value)) found.set(value, `${what} in ${path}`);
    }
  };
  const onOutput = (bytes: Buffer): boolean => {
    const all = pending + decoder.write(bytes);
    const lineEnd = all.lastIndexOf('\n') + 1;
    scan(all.slice(0, lineEnd || undefined).replace(/^(?:-|@@).*\n/gm, ''));
    // A line of any length is read in pieces that overlap.
    pending = lineEnd > 0 ? all.slice(lineEnd) : all.slice(0, 1) + all.slice(1).slice(-1024);
    return found.size < MOST_SECRETS;
  };
  // A huge file goes to the user in any case.
  const except = (await hugeFiles(checkout, candidate)).map((each) => `:(exclude,literal)${each}`);
  const args = [
    'diff-index',
    '--cached',
    '-p',
    '-U0',
    '--text',
    '--no-renames',
    '--diff-filter=d',
    candidate.base,
    '--',
    ...except,
  ];
  await git(checkout.root, args, { index: candidate.index, onOutput });
  return found;
}
