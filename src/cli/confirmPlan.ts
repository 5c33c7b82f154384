import { oneLine, shorten } from '../base/text';
import type { RalphProject } from '../engine';
import type { RunRequest } from '../engine/protocol';
import { askLine, hasTerminal } from './ask';
import { printError, printTable, shownPath } from './output';

/** Shows what a run of several PRDs would do. On a terminal the user may pick some, or none. */
export async function confirmPlan(
  ralph: RalphProject,
  request: RunRequest,
  yes: boolean | undefined,
): Promise<string[]> {
  const { prds } = request;
  const { plans, errors } = await ralph.preview(request);
  // The run is about to say what is wrong.
  if (errors.length > 0) return prds;

  printTable([
    ['', 'PRD', 'Branch', 'Stories left', 'Description'],
    ...plans.map(({ file: { path, prd }, branch = '' }, index) => {
      const left = ralph.storiesOf({ path, prd }).filter(({ state }) => state !== 'done');
      return [
        `${index + 1}.`,
        shownPath(path),
        branch,
        `${left.length} of ${prd.stories.length}`,
        shorten(oneLine(prd.description ?? prd.title ?? ''), 60),
      ];
    }),
  ]);
  while (!yes && hasTerminal()) {
    const line = await askLine('Press Enter to run them all, or type some numbers, or "n" for none: ');
    if (line === undefined || /^no?$/i.test(line)) return [];
    if (/^(?:y|yes|all|)$/i.test(line)) break;
    const picked = line.split(/[\s,]+/).map((number) => plans[Number(number) - 1]?.file.path);
    if (picked.every((path) => path !== undefined)) return [...new Set(picked)];
    printError(`Use numbers from 1 to ${plans.length}.`);
  }
  return prds;
}
