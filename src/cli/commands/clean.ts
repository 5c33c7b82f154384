import { count, formatBytes } from '../../base/text';
import { openProject } from '../../engine';
import { confirm, interruption } from '../ask';
import { EXIT_CODES } from '../exitCodes';
import { print, printError } from '../output';

export async function clean({ all, yes }: { all?: boolean; yes?: boolean }): Promise<number> {
  const attempts = (refs: string[]): string => count(refs.length, 'kept attempt');
  const confirmAll = (refs: string[]): Promise<boolean> =>
    confirm(`${refs.join('\n')}\nDelete ${attempts(refs)} for good?`, yes);
  const ralph = openProject('.');
  for (const line of await ralph.recover(interruption())) printError(line);
  const cleaned = await ralph.clean(interruption(), all ? confirmAll : undefined);
  if (!cleaned) return EXIT_CODES.unfinished;
  const { freedBytes, worktreeBytes, spareRefs } = cleaned;
  print(
    `Freed ${formatBytes(freedBytes + worktreeBytes)}: ${formatBytes(worktreeBytes)} of worktrees and ${formatBytes(freedBytes)} of transcripts.`,
  );
  if (spareRefs.length > 0)
    print(
      all
        ? `Deleted ${attempts(spareRefs)}.`
        : `Left ${attempts(spareRefs)} under refs/ralph/, which --all deletes.`,
    );
  return 0;
}
