import { statSync } from 'node:fs';
import { join } from 'node:path';
import { plainText } from '../../base/terminalText';
import { readRange } from '../../workspace/files';

/** Starts each line that a terminal leaves out. It is a text style that changes nothing, so no reader sees it. */
export const QUIET_MARK = '\x1b[28m';

/** Likewise for a line that only a terminal shows, since it sums up quiet ones. */
export const SUMMARY_MARK = '\x1b[29m';

const LONGEST_SHOWN = 4 * 1024 * 1024;

/** A transcript as plain text; of a huge one, the end. */
export function readTranscript(stateDir: string, name: string): string {
  const path = join(stateDir, name);
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) return 'This transcript was old, and has been deleted.\n';
  const start = Math.max(0, size - LONGEST_SHOWN);
  const lines = readRange(path, start, size).toString().split('\n');
  const text = plainText(lines.filter((line) => !line.startsWith(SUMMARY_MARK)).join('\n'));
  return start > 0 ? `[This is the last 4 MB. All of it is in ${path}]\n${text}` : text;
}
