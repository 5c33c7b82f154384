/** A PRD as it stands now. The tree, the status bar, `status` and the report all show this. */
import { count, listed } from '../../base/text';
import type { Prd } from '../../prd/model';
import type { EventOf } from '../protocol/events';
import type { PrdRecord } from '../protocol/prdRecord';
import { provenText } from '../protocol/proof';
import type { JournalView } from '../protocol/state';
import type { PullRequestState } from '../protocol/values';
import { countDone, isOwnBranch, type StoryState, type StoryView, storyViews, workState } from './stories';

export interface PrdView {
  /** Its path from the top of the checkout. */
  name: string;
  prd: Prd;
  record?: PrdRecord;
  stories: StoryView[];
  done: number;
  /** The branch on which some of its work waits for a merge. */
  unmergedOn?: string;
}

export function prdView(name: string, prd: Prd, journal: JournalView): PrdView {
  const stories = storyViews(name, prd, journal);
  const record = journal.state.prds.get(name);
  const records = [
    ...stories.map((view) => view.record),
    ...(record?.refinements?.map((ref) => journal.state.recordOf(ref)) ?? []),
  ];
  const away = records
    .flatMap((each) => each?.landed ?? [])
    .map(({ commit }) => journal.placeOf(name, commit))
    .flatMap((place) => (place.is === 'elsewhere' && isOwnBranch(name, prd, journal, place) ? place : []));
  const unmergedOn = away.find(({ isMerged }) => !isMerged)?.branch;
  return { name, prd, record, stories, done: countDone(stories), unmergedOn };
}

export function storiesIn(prds: readonly PrdView[], state: StoryState): StoryView[] {
  return prds.flatMap(({ stories }) => stories).filter((view) => workState(view) === state);
}

/** How these PRDs stand, in a few sentences. */
export function summaryOf(prds: readonly PrdView[]): string {
  const stories = prds.flatMap((prd) => prd.stories);
  const namesIn = (state: StoryState): string[] =>
    storiesIn(prds, state).map(({ story, refinement }) =>
      refinement ? `${story.id}'s refinement` : story.id,
    );
  const [failed, waiting] = [namesIn('failed'), namesIn('needs-review')];
  const proven = stories.filter(({ proof }) => proof === 'proven').length;
  const branches = prds.flatMap(({ unmergedOn }) => unmergedOn ?? []);
  return [
    `${countDone(stories)} of ${count(stories.length, 'story', 'stories')} done.`,
    failed.length > 0 && `${listed(failed)} failed.`,
    waiting.length > 0 && `${listed(waiting)} ${waiting.length > 1 ? 'need' : 'needs'} your review.`,
    stories.some(({ proof }) => proof) && provenText(proven),
    branches.length > 0 && `The work waits on ${listed(branches)} for a merge.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** The last run's own ending, while nothing has changed since. */
export function currentEnding(
  { run }: JournalView['state'],
  prds: readonly PrdView[],
): EventOf<'runEnded'> | undefined {
  const isAsLeft = ({ name, record, done, stories, unmergedOn }: PrdView): boolean =>
    !run?.start.prds.includes(name) ||
    run.end?.outcome !== 'complete' ||
    (record?.done === done && record.total === stories.length && !!record.awaitsMerge === !!unmergedOn);
  // A run about one story ends well although another has failed.
  const hidesOne =
    run?.end?.outcome === 'complete' &&
    storiesIn(prds, 'failed').length + storiesIn(prds, 'needs-review').length > 0;
  return !run?.isOutdated && !hidesOne && prds.every(isAsLeft) ? run?.end : undefined;
}

/** Such as "#12 waits for a review". */
export function pullRequestText({ number, state, waitsFor }: PullRequestState): string {
  return `#${number} ${state === 'open' && waitsFor ? `waits for ${waitsFor}` : `is ${state}`}`;
}
