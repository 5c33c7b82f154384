import type { RunRecord } from '../../protocol/runRecord';
import type { StoryRef } from '../../protocol/values';

/** What a report can point to where it is shown. As plain text, in a terminal or a pull request, that is nothing. */
export interface ReportLinks {
  /** Takes a path from the journal's folder. */
  picture?: (path: string) => string;
  /** The same, where a picture cannot be shown but can be named. */
  onDisk?: (path: string) => string;
  /** The same. */
  transcript?: (path: string) => string;
  timeline?: (run: RunRecord) => string;
  changes?: (story: StoryRef) => string;
  /** Takes a path from the top of the checkout. */
  line?: (path: string, line: number) => string;
  run?: (id: string) => string;
  allRuns?: string;
  report?: string;
}

/** `text` is Markdown. Without a path it stays as it is. */
export function link(text: string, path: string | undefined): string {
  if (path === undefined) return text;
  const address = path
    .split('/')
    .map(encodeURIComponent)
    .join('/')
    .replace(/%23(?=L\d+$)/, '#')
    .replaceAll('(', '%28')
    .replaceAll(')', '%29');
  return `[${text}](./${address})`;
}
