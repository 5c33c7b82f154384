import { setTimeout as sleep } from 'node:timers/promises';
import { folderOf, listProcesses } from './table';

const START = String.raw`^\S+(?: -[Cc] \S+| --\S+)*`;
// Each of these reads HEAD in one step and relies on it in a later one, with no lock in between.
const CHANGES_CHECKOUT = new RegExp(
  `${START} (?:am|bisect|checkout|cherry-pick|commit|merge|pull|rebase|reset|restore|revert|stash|switch)(?: |$)`,
);
export const SWITCHES = new RegExp(`${START} (?:checkout|switch) `);

/** Whether somebody's git command is changing this checkout. On Windows, Ralph cannot tell. */
export function isGitAtWork(root: string, commands = CHANGES_CHECKOUT): boolean {
  return listProcesses().some(
    (each) => each.name === 'git' && commands.test(each.commandLine()) && folderOf(each.pid) === root,
  );
}

export const GIT_PATIENCE_MS = 5000;

/** Gives up after a while, since a `git commit` may wait in an editor for hours. */
export async function untilGitIsQuiet(root: string, commands?: RegExp): Promise<void> {
  for (const started = Date.now(); isGitAtWork(root, commands) && Date.now() - started < GIT_PATIENCE_MS;)
    await sleep(50);
}
