/** The changes for a reviewer: code and tests first, each with its share of the room, and generated files in a line. */
import { StringDecoder } from 'node:string_decoder';
import { fairShare, fenced, firstBytes } from '../../../agents/promptText';
import { type Range, streamPatch } from '../../../git/history';
import { isFixture } from '../../../git/status';
import { changesIn } from '../../../git/trees';
import { LineSplitter } from '../../../process/output';
import { isLockfile } from '../../../workspace/lockfiles';
import { type ManagedPaths, recordPaths } from '../../session/managedPaths';
import { isCode, isTestSide } from '../tests/testSide';

// In bytes.
const ROOM = { files: 2500, patch: 20_000, smallest: 800, data: 4000 };
const MOST_FILES = 500;
const GENERATED =
  /(?:^|\/)(?:dist|vendor|generated|__generated__|node_modules)\/|[._-](?:min|generated|gen|pb|pb2|bundle)\.\w+$|\.map$/;
const SAYS_GENERATED = /^\+.{0,10}(?:@generated|(?:auto-?)?generated (?:by|from|file)|do not edit)/im;

interface FilePatch {
  path: string;
  /** Its start, where it is long. */
  text: string;
  bytes: number;
}

export async function describeWork(
  root: string,
  paths: ManagedPaths,
  base: string,
  work: Range,
): Promise<string> {
  const own = recordPaths(paths);
  const changes = (await changesIn(root, work)).filter(({ path }) => !own.includes(path));
  const lead = `The work is built on the commit ${base}.`;
  if (changes.length === 0)
    return `${lead} Nothing was changed. Judge whether the code meets the criteria as it is.`;

  const patches = await patchesOf(root, work, own);
  const generated = new Map(patches.filter(isGenerated).map(({ path, bytes }) => [path, bytes]));
  const rank = (path: string): number =>
    generated.has(path) ? 3 : !isCode(path) ? 2 : Number(isTestSide(path));
  const groups = [[0, 1], [2]].map((ranks) =>
    ranks.flatMap((each) => patches.filter(({ path }) => rank(path) === each)),
  );
  const shown: string[] = [];
  let room = ROOM.patch;
  for (const [index, group] of groups.entries()) {
    // Some room is kept for the documents and settings that follow the code.
    const kept =
      index === 0 ? Math.min(ROOM.data, groups[1]?.reduce((sum, { bytes }) => sum + bytes, 0) ?? 0) : 0;
    const share = Math.max(
      ROOM.smallest,
      fairShare(
        group.map(({ text }) => text),
        room - kept,
      ),
    );
    for (const { path, text } of group) {
      if (room <= kept) break;
      shown.push(firstBytes(text.trimEnd(), share, path));
      room -= Math.min(share, Buffer.byteLength(text));
    }
  }
  const list = changes
    .toSorted((a, b) => rank(a.path) - rank(b.path))
    .map(
      ({ kind, path }) =>
        `- ${kind}: ${path}${generated.has(path) ? ` (generated or data, ${Math.ceil((generated.get(path) ?? 0) / 1024)} KB of changes, not shown)` : ''}`,
    );
  const isWhole = shown.length === patches.length - generated.size;
  return [
    lead,
    firstBytes(list.join('\n'), ROOM.files, 'the output of `git status`'),
    shown.length > 0 && fenced(shown.join('\n'), 'diff'),
    !isWhole && 'The diff ends here. Read the other files themselves.',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function isGenerated({ path, text, bytes }: FilePatch): boolean {
  if (isLockfile(path) || GENERATED.test(path)) return true;
  const isData =
    isFixture(path) || (!isCode(path) && /\.(?:json|jsonl|csv|tsv|xml|svg|snap|txt|ya?ml)$/.test(path));
  return bytes > ROOM.data && (isData || SAYS_GENERATED.test(text.slice(0, 600)));
}

async function patchesOf(root: string, work: Range, except: readonly string[]): Promise<FilePatch[]> {
  const patches: FilePatch[] = [];
  const decoder = new StringDecoder();
  let others = 0;
  const lines = new LineSplitter(ROOM.patch, (line) => {
    const path = /^diff --git .* "?b\/(.*?)"?$/.exec(line)?.[1];
    if (path !== undefined) patches.push({ path, text: '', bytes: 0 });
    if (path !== undefined && (!isCode(path) || isFixture(path) || GENERATED.test(path))) others++;
    const patch = patches.at(-1);
    if (!patch) return;
    patch.bytes += line.length + 1;
    // Of very many files, each could show only its start.
    if (patch.text.length <= (patches.length > MOST_FILES ? ROOM.smallest : ROOM.patch))
      patch.text += `${line}\n`;
  });
  await streamPatch(root, work, except, (bytes) => {
    lines.add(decoder.write(bytes));
    return patches.length - others < MOST_FILES;
  });
  return patches;
}
