import { RalphError } from '../../base/errors';
import { openProject } from '../../engine';
import type { Mergeable } from '../../engine/protocol';
import { findPrds } from '../../workspace/discover';
import { readPrd } from '../../workspace/prdFile';
import { withoutTwins } from '../../workspace/twins';
import { namedPrds, type PrdFlag } from '../choosePrd';
import { print, printError, shownPath } from '../output';
import { inTerminal } from '../terminalClient';

export async function merge(
  paths: string[],
  flags: PrdFlag & { all?: boolean; check?: string[] },
): Promise<number> {
  const ralph = openProject('.');
  const { project } = ralph;
  const named = namedPrds(project, paths, flags).map((path) => ({ path, prd: readPrd(path) }));
  const found = await ralph.mergeable(
    named.length > 0 ? named : withoutTwins(await findPrds(project)),
    named.length === 0,
  );
  if (found.length > 1 && named.length === 0 && !flags.all) {
    throw new RalphError(
      [
        'Several branches are ready to merge. Name their PRDs, or use --all:',
        ...found.map(({ file, branch }) => `  ${shownPath(file.path)} (${branch})`),
      ].join('\n'),
    );
  }
  // Naming a PRD merges the stories that it has so far, but never one that waits for a review.
  const isHeldBack = ({ unfinished, awaitsReview }: Mergeable): boolean =>
    awaitsReview || (unfinished !== undefined && named.length === 0);
  for (const { branch, unfinished = '' } of found.filter(isHeldBack))
    print(`${branch} is left out: ${unfinished}.`);
  if (found.length === 0) print('No branch waits for a merge.');

  const ready = found.filter((each) => !isHeldBack(each));
  const stop = await inTerminal(ralph, {}, (client) => ralph.merge(ready, client, flags.check));
  if (!stop) return found.some(isHeldBack) ? 3 : 0;
  printError(stop.message);
  if (stop.kind !== 'blocked') {
    printError(
      `Resolve it yourself with "git merge --autostash ${stop.at.branch}", or have it built again on top: "ralph run ${shownPath(stop.at.file.path)} --afresh".`,
    );
  }
  return 1;
}
