/** A temporary folder that a builder may use, since it may not read or write beside the journal. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join, posix } from 'node:path';
import { safeName } from '../../base/text';
import { copyEntry, namesIn, statOf } from '../../git/workingFiles';
import { realPath } from '../../workspace/files';
import type { Journal } from './journal';
import { readTranscript } from './readTranscript';
import type { Transcript } from './transcript';

const PICTURE = /\.(?:png|jpe?g|gif|webp)$/i;
const MOST_PICTURES = 12;
const LARGEST_PICTURE = 10 * 1024 * 1024;

export interface AgentFolder {
  path: string;
  /** Where it leaves pictures of its work. They go beside its transcript afterwards. */
  evidence: string;
  /** A copy of the transcript that holds the last failure. */
  lastLog?: string;
}

/** Copies pictures from beside the journal to where the agent may read them. */
export function sharePictures(
  { dir }: Journal,
  folder: AgentFolder,
  paths: readonly (string | undefined)[],
): string[] {
  return paths.flatMap((path) => {
    if (path === undefined || !statOf(dir, path)) return [];
    copyEntry([dir, path], [folder.path, posix.basename(path)]);
    return join(folder.path, posix.basename(path));
  });
}

export async function withAgentFolder<T>(
  journal: Journal,
  log: Transcript,
  lastLog: string | undefined,
  work: (folder: AgentFolder) => Promise<T>,
): Promise<{ result: T; pictures?: string[] }> {
  const top = realPath(mkdtempSync(join(tmpdir(), 'ralph-attempt-')));
  const folder = join(top, 'evidence');
  try {
    mkdirSync(folder);
    const copy = lastLog && join(top, 'last-failure.log');
    if (copy) writeFileSync(copy, readTranscript(journal.dir, lastLog));
    const result = await work({ path: top, evidence: folder, lastLog: copy });
    const names = namesIn(folder, '').filter((name) => {
      // A link could point at any of the user's files.
      const stats = statOf(folder, name);
      return PICTURE.test(name) && stats?.isFile() && stats.size <= LARGEST_PICTURE;
    });
    const home = log.name.replace(/\.log$/, '.pictures');
    const pictures = names
      .sort()
      .slice(0, MOST_PICTURES)
      .map((name, index) => {
        const path = posix.join(home, `${index + 1}-${safeName(name.replace(PICTURE, ''))}${extname(name)}`);
        copyEntry([folder, name], [journal.dir, path]);
        return path;
      });
    return { result, pictures: pictures.length > 0 ? pictures : undefined };
  } finally {
    rmSync(top, { recursive: true, force: true });
  }
}
