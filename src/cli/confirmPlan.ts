import { oneLine, shorten } from '../base/text';
import { storyViews } from '../engine/present/stories';
import type { RunRequest } from '../engine/protocol/requests';
import { preflight } from '../engine/run/start/preflight';
import { Journal } from '../engine/store/journal';
import { relativePath } from '../workspace/files';
import { askLine, hasTerminal } from './ask';
import { printError, printTable, shownPath } from './output';

/** Shows what a run of several PRDs would do. On a terminal the person may pick some, or none. */
export async function confirmPlan(request: RunRequest, yes: boolean | undefined): Promise<string[]> {
  const { project, prds } = request;
  const { plans, problems, hasCommit } = await preflight(request);
  // Preflight is about to say what is wrong.
  if (problems.length > 0 || !hasCommit) return prds;
  const journal = Journal.of(project);

  printTable([
    ['', 'PRD', 'Branch', 'Stories left', 'Description'],
    ...plans.map(({ file: { path, prd }, branch = '' }, index) => {
      const left = storyViews(relativePath(project.root, path), prd, journal).filter(
        ({ state }) => state !== 'done',
      );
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
