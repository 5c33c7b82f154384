/** The commands that show what a run has done. */
import { RalphError } from '../../base/errors';
import { draftPullRequest, openPullRequest } from '../../engine/operations/pullRequest';
import { journalOf } from '../../engine/operations/steer';
import { pathsOf, recordsOf, shownWork } from '../../engine/operations/storyChanges';
import { attemptText, nextPrompt } from '../../engine/operations/storyTexts';
import { reportOf } from '../../engine/present/report/report';
import { patchOf } from '../../git/history';
import { relativePath } from '../../workspace/files';
import { projectAt } from '../../workspace/project';
import { namedPrds, type PrdFlag } from '../choosePrd';
import { chooseStory, lastPrds } from '../chooseStory';
import { type AgentFlags, overridesOf } from '../flags';
import { print, write } from '../output';

export async function log(id: string | undefined, flags: PrdFlag): Promise<number> {
  const journal = journalOf(projectAt('.'));
  const all = [...journal.state.stories.values()]
    .flatMap(({ attempts }) => attempts)
    .sort((a, b) => a.start.time.localeCompare(b.start.time));
  const attempts =
    id === undefined
      ? all.filter(({ run }) => run === all.at(-1)?.run)
      : ((await chooseStory(id, flags)).view.record?.attempts ?? []);
  if (attempts.length === 0)
    throw new RalphError(`No agent has worked ${id === undefined ? 'here' : `on ${id}`} yet.`);
  for (const attempt of attempts) print(attemptText(journal, attempt));
  return 0;
}

export async function diff(id: string, flags: PrdFlag): Promise<number> {
  const past = await chooseStory(id, flags);
  const records = recordsOf(await pathsOf(past), past.view);
  for (const work of await shownWork(past)) {
    const patch = await patchOf(past.project.root, work, records);
    // In a pipe it may go to `git apply`, so there every byte stays.
    if (patch && process.stdout.isTTY) print(patch);
    else if (patch) process.stdout.write(`${patch}\n`);
  }
  return 0;
}

export async function prompt(id: string, flags: AgentFlags): Promise<number> {
  write(await nextPrompt(await chooseStory(id, flags), overridesOf(flags)));
  return 0;
}

export function report(named: string | undefined, flags: PrdFlag): number {
  const project = projectAt('.');
  const [path] = namedPrds(project, [named], flags);
  write(reportOf(project, journalOf(project), { prd: path && relativePath(project.root, path) }));
  return 0;
}

export async function pr(named: string | undefined, flags: PrdFlag): Promise<number> {
  const project = projectAt('.');
  const journal = journalOf(project);
  for (const file of await lastPrds(project, journal, { prd: named ?? flags.prd })) {
    print(await openPullRequest(project, await draftPullRequest(project, journal, file)));
  }
  return 0;
}
