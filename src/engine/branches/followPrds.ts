import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Prd } from '../../prd/model';
import { isUnreadable } from '../../prd/readable';
import { relativePath } from '../../workspace/files';
import { type PrdFile, readPrdIfPossible } from '../../workspace/prdFile';
import type { PrdRecord } from '../protocol/prdRecord';
import type { JournalState } from '../protocol/state';
import { featureOf, keyOfText, newStoryKey } from '../protocol/storyKey';
import type { ProjectContext } from '../store/journal';
import { sourcePathOf } from '../../workspace/twins';

/** The journal knows a PRD by its path. Its history follows a rename, and a new PRD at an old path gets none. */
const SAMPLE = 20;

export function followPrds({ project, journal }: ProjectContext, files: readonly PrdFile[]): void {
  const { state } = journal;
  for (const { path, prd } of files.filter(
    (file) => file.prd.stories.length > 0 && !isUnreadable(file.prd),
  )) {
    const name = relativePath(project.root, path);
    const record = state.prds.get(name);
    if (record && !isReplaced(state, record, prd)) continue;
    // It comes back with its file, as after a switch of branches.
    if (record) journal.append({ type: 'prdMoved', from: name, prd: `${name}@${record.feature ?? ''}` });

    const hasLeft = (old: PrdRecord): boolean => {
      const there = readPrdIfPossible(resolve(project.root, old.prd), old.settings);
      return there ? isReplaced(state, old, there.prd) : !existsSync(resolve(project.root, old.prd));
    };
    const isIt = (old: PrdRecord): boolean =>
      old.feature === featureOf(prd) || (!old.prd.startsWith(`${name}@`) && knowsMost(state, old, prd));
    const earlier = state.prds
      .keys()
      .filter((each) => countKnown(state, each, prd) > 0)
      .flatMap((each) => state.prds.get(each) ?? [])
      .findLast((old) => isIt(old) && hasLeft(old));
    // A conversion takes over the Markdown's history, with its branch and its pull request.
    const source = record ? undefined : sourcePathOf({ path, prd });
    const from =
      earlier ?? (source === undefined ? undefined : state.prds.get(relativePath(project.root, source)));
    if (from && (earlier ?? countKnown(state, from.prd, prd) > 0))
      journal.append({ type: 'prdMoved', from: from.prd, prd: name });
  }
}

function countKnown(state: JournalState, name: string, { stories }: Prd): number {
  return stories.slice(0, SAMPLE).filter((story) => state.recordOf({ prd: name, key: newStoryKey(story) }))
    .length;
}

function knowsMost(state: JournalState, { prd: name, done }: PrdRecord, prd: Prd): boolean {
  return countKnown(state, name, prd) > Math.min(SAMPLE, done) / 2;
}

/** A new title or a new branch alone is an edit, as long as the stories stay. Task Master has several lists in a file. */
function isReplaced(state: JournalState, record: PrdRecord, prd: Prd): boolean {
  const { feature, branch } = record;
  if (feature === undefined || feature === featureOf(prd) || prd.workflow) return false;
  const hasSameTitle = [branch, undefined].some((each) => feature === keyOfText([prd.title, each]));
  const hasOtherBranch = prd.branch !== undefined && prd.branch.value !== branch;
  return (!hasSameTitle && hasOtherBranch) || !knowsMost(state, record, prd);
}
