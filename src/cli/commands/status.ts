import { paint, plainText } from '../../base/terminalText';
import { count, joinParts, oneLine, shorten } from '../../base/text';
import { openProject } from '../../engine';
import {
  countDone,
  criterionViews,
  gapsOf,
  nextView,
  progressBar,
  pullRequestText,
  runStatus,
  STATE_MARKS,
  storyDetail,
} from '../../engine/present';
import { gapText, type PullRequestState } from '../../engine/protocol';
import { isUnreadable, openWorkIn } from '../../prd/readable';
import { defaultPrds, findAll, trackersIn } from '../../workspace/discover';
import type { PrdFile } from '../../workspace/prdFile';
import { jsonTwinOf } from '../../workspace/twins';
import { choosePrd, noPrdMessage, type PrdFlag } from '../choosePrd';
import { print, printJson, printTable, shownPath } from '../output';

const COLOURS = {
  done: 'green',
  failed: 'red',
  'needs-review': 'yellow',
  running: 'bold',
  pending: 'dim',
  blocked: 'dim',
  skipped: 'dim',
} as const;

export async function status(
  named: string | undefined,
  flags: PrdFlag & { json?: boolean },
): Promise<number> {
  const ralph = openProject('.');
  const { project } = ralph;
  const { path, prd } = await choosePrd(project, named, flags);
  // Stories out of a file that could not be read to its end would be a guess.
  if (isUnreadable(prd))
    throw (await import('../../workspace/problems')).unreadablePrdError(shownPath(path), prd);
  await ralph.readGit([{ path, prd }]);
  const { name, stories: views, done, unmergedOn, record } = ralph.viewOf({ path, prd });
  const next = nextView(views)?.story.id ?? null;
  if (flags.json) {
    const stories = views.map((view) => {
      const { id, title, criteria } = view.story;
      return {
        id,
        title,
        done: view.state === 'done',
        state: view.state,
        proof: view.proof,
        ...(view.proof && {
          shown: criterionViews(view).filter(({ isShown }) => isShown).length,
          findings: gapsOf(view).map(gapText),
        }),
        refinement: view.refinement,
        criteria: criteria.map(({ text }) => text),
        detail: storyDetail(view) || undefined,
      };
    });
    printJson({ prd: shownPath(path), dialect: prd.dialect, next, stories });
    return 0;
  }
  print(
    joinParts([
      paint('bold', shownPath(path)),
      prd.workflow?.name,
      prd.options.tag !== undefined && `tag: ${plainText(prd.options.tag)}`,
      `${done}/${views.length} ${progressBar(done, views.length)}`,
      unmergedOn && `not merged: ${plainText(unmergedOn)}`,
      record?.pullRequest && pullRequestText(record.pullRequest),
      next !== null && `next: ${next}`,
    ]),
  );
  const title = (text: string): string => shorten(oneLine(plainText(text)), 60);
  printTable(
    views.map((view) => [
      paint(COLOURS[view.state], `${STATE_MARKS[view.state]} ${view.state}`),
      title(view.story.id),
      title(view.story.title),
      paint('dim', storyDetail(view)),
    ]),
  );
  if (prd.instead) print(`It has no stories: Ralph found ${prd.instead.message}.`);
  const openWork = openWorkIn(prd).length;
  if (openWork > 0)
    print(`${count(openWork, 'line')} outside the stories may be open work. "ralph check" shows which.`);
  if (ralph.isLive && ralph.state.run?.start.prds.includes(name))
    print(runStatus(ralph, ralph.viewsOfRun())?.line);
  return 0;
}

interface Listed {
  path: string;
  branch: string | null;
  stories: number;
  done: number;
  stateIn?: string;
  workflow?: string;
  tag?: string;
  pullRequest?: PullRequestState;
}

export async function list({ json }: { json?: boolean }): Promise<number> {
  const ralph = openProject('.');
  const found = await findAll(ralph.project);
  await ralph.readGit([...found.prds, ...found.taskLists]);
  const describe = (file: PrdFile): Listed => {
    const views = ralph.storiesOf(file);
    const twin = jsonTwinOf(file, found.prds);
    return {
      path: shownPath(file.path),
      branch: file.prd.branch?.value ?? null,
      stories: views.length,
      done: countDone(views),
      stateIn: twin && shownPath(twin.path),
      workflow: file.prd.workflow?.name,
      tag: file.prd.options.tag,
      pullRequest: ralph.viewOf(file).record?.pullRequest,
    };
  };
  const taskLists = found.taskLists.map(describe);
  const all = [...found.prds.map(describe), ...taskLists];
  if (json)
    printJson({ prds: defaultPrds(found) === found.prds ? found.prds.map(describe) : all, taskLists });
  else if (all.length === 0) print(noPrdMessage());
  else {
    printTable(
      all.map(({ path, branch, stories, done, stateIn, workflow, tag, pullRequest }) => [
        path,
        `${done}/${stories}`,
        progressBar(done, stories),
        paint(
          'dim',
          stateIn
            ? `its state is in ${stateIn}`
            : joinParts([
                workflow,
                tag && `tag: ${tag}`,
                branch ?? '',
                pullRequest && pullRequestText(pullRequest),
              ]),
        ),
      ]),
    );
    for (const { message } of trackersIn(ralph.project)) print(message);
  }
  return 0;
}
