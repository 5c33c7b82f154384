/** Pictures that an agent leaves to show its work. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join, posix } from 'node:path';
import { safeName } from '../../base/text';
import { copyEntry, namesIn, statOf } from '../../git/workingFiles';
import type { Journal } from './journal';
import type { Transcript } from './transcript';

const PICTURE = /\.(?:png|jpe?g|gif|webp)$/i;
const MOST_PICTURES = 12;
const LARGEST_PICTURE = 10 * 1024 * 1024;

/** The folder is a temporary one, since a confined agent cannot write beside the journal. The pictures go there afterwards. */
export async function withEvidenceFolder<T>(
  journal: Journal,
  log: Transcript,
  work: (folder: string) => Promise<T>,
): Promise<{ result: T; pictures?: string[] }> {
  const folder = mkdtempSync(join(tmpdir(), 'ralph-evidence-'));
  try {
    const result = await work(folder);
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
    rmSync(folder, { recursive: true, force: true });
  }
}
