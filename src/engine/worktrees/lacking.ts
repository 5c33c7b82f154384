/** What the user's checkout has and a worktree lacks, for when a check passes only in the checkout. */
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { git, unlessRefused } from '../../git/git';
import type { Project } from '../../workspace/project';
import type { Settings } from '../../workspace/settings';
import type { CheckoutFiles } from './localFiles';

// No check needs these, unless it says so.
const CLUTTER =
  /(?:^|\/)(?:[._][\w.-]*cache\w*|\.idea|\.vscode|\.vs|\.history|\.ralph|\.next|\.turbo|\.tox|coverage|htmlcov|tmp|temp|logs?|node_modules|target)\/|(?:\.(?:log|pid|sw[op]|py[co]|tsbuildinfo|o|DS_Store)|~)$/;
const OTHER_TOOLS_SET_UP = [
  '.cursor/worktrees.json',
  'conductor.json',
  '.conductor/settings.toml',
  '.codex/environments/environment.toml',
];
const MOST_SEARCHED = 200;

export function isClutter(path: string): boolean {
  return CLUTTER.test(path);
}

export interface Lacking {
  /** The failure, or the project's own files, name these. */
  likely: string[];
  others: string[];
}

/** Each list has the likeliest first. `output` is that of the check that has failed. */
export async function findLacking(
  root: string,
  { untracked }: CheckoutFiles,
  has: (path: string) => boolean,
  output = '',
): Promise<Lacking> {
  const nameOf = (path: string): string => posix.basename(path);
  const words = new Set(output.match(/[\w@.-]+/g)?.flatMap((word) => [word, word.replace(/\.$/, '')]));
  const isInOutput = (path: string): boolean => words.has(nameOf(path)) || words.has(posix.parse(path).name);
  const lacking = untracked
    .filter((path) => !has(path) && (isInOutput(path) || !isClutter(path)))
    .slice(0, MOST_SEARCHED);
  const search = [
    'grep',
    '-hoIwF',
    '-f',
    '-',
    '--',
    '.',
    ...['*ignore', '*.md', '*lock*'].map((glob) => `:(exclude)${glob}`),
  ];
  const input = lacking.map(nameOf).join('\n');
  const named = new Set(input ? (await unlessRefused(git(root, search, { input })))?.split('\n') : []);
  const likely = [
    ...new Set([...lacking.filter(isInOutput), ...lacking.filter((path) => named.has(nameOf(path)))]),
  ];
  return { likely, others: lacking.filter((path) => !likely.includes(path)) };
}

/** Ralph never runs another tool's script unasked: one may switch the worktree to another branch. */
export function otherSetUpHint({ root }: Project, { worktree }: Settings): string | undefined {
  const found = worktree.setup ? undefined : OTHER_TOOLS_SET_UP.find((path) => existsSync(join(root, path)));
  return (
    found &&
    `${found} sets up another tool's worktrees. If Ralph's need the same, put its commands under "worktree.setup".`
  );
}
