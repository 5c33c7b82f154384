/** What needs the user, the riskiest first. */
import { hasProblem } from '../../../base/errors';
import { asSentence, capitalised } from '../../../base/text';
import { gapText } from '../../protocol/proof';
import type { PastRun } from '../../store/pastRuns';
import { gapsOf, needsNoTest, PROOF_MEANINGS, shownText } from '../evidence';
import type { PrdView } from '../prdView';
import { storyDetail, type StoryView, unapprovedText, workState } from '../stories';
import type { ReportLinks } from './links';
import { changesLink, nameOf } from './stories';
import { list, reportText } from './text';

const MOST_OF_A_KIND = 30;

export function attention(prds: readonly PrdView[], runs: readonly PastRun[], links: ReportLinks): string {
  const stories = prds.flatMap((prd) => prd.stories.map((view) => ({ view, prd })));
  const item = (label: string, { view, prd }: (typeof stories)[number], why: string): string => {
    const where = prds.length > 1 ? ` in ${reportText(prd.name)}` : '';
    const name = `${view.refinement && label !== NOT_PROVEN && label !== CHANGED_TESTS ? 'the refinement of ' : ''}${nameOf(view)}`;
    return `**${label}: ${name}**${where}. ${reportText(why, 1000)} ${changesLink(view, links, 'Show changes')}`.trim();
  };
  const each = (label: string, why: (view: StoryView) => string | false | undefined): string[] => {
    const items = stories.flatMap((story) => {
      const reason = why(story.view);
      return reason ? item(label, story, reason) : [];
    });
    const more = items.length - MOST_OF_A_KIND;
    return more > 1
      ? [...items.slice(0, MOST_OF_A_KIND), `**${label}:** ${more} more, listed below.`]
      : items;
  };
  return list([
    ...each('Failed', (view) => workState(view) === 'failed' && whyStuck(view, links)),
    ...prds.flatMap(finalFailures),
    ...each('Needs your review', (view) => workState(view) === 'needs-review' && whyStuck(view, links)),
    ...each(
      'Not approved',
      (view) => view.state !== 'needs-review' && view.state !== 'running' && unapprovedText(view),
    ),
    ...each(
      'Not built yet',
      ({ refinement, record, isQueued }) =>
        refinement === 'pending' && !isQueued && `The next run builds it: ${record?.refinement ?? ''}`,
    ),
    ...each(NOT_PROVEN, whyNotProven),
    ...each(CHANGED_TESTS, changedTests),
    ...refusals(prds, runs).map((message) => `**Refused by the sandbox.** ${reportText(message, 1000)}`),
    ...prds.flatMap(({ name, unmergedOn }) =>
      unmergedOn ? `**Not merged:** ${reportText(`the branch ${unmergedOn} has the work on ${name}.`)}` : [],
    ),
  ]);
}

// These are about the story itself, even while it has a refinement.
const NOT_PROVEN = 'Not proven';
const CHANGED_TESTS = 'Changed tests';

/** A link to kept work is of more use than the name of its ref. */
function whyStuck(view: StoryView, { changes }: ReportLinks): string {
  const { reason = storyDetail(view), kept } = view.record ?? {};
  return (
    `${reason && capitalised(asSentence(reason))}${kept && !changes ? ` Its work is kept at ${kept.ref}.` : ''}`.trim() ||
    'No reason is on record.'
  );
}

/** What the user has approved, they have seen. */
function whyNotProven(view: StoryView): string | undefined {
  const { proof, record } = view;
  if (
    !proof ||
    proof === 'proven' ||
    needsNoTest(view) ||
    record?.builds.every(({ isApproved }) => isApproved)
  )
    return undefined;
  const shown = shownText(view);
  return (
    [shown && `${shown}.`, ...gapsOf(view).map(gapText)].filter(Boolean).join(' ') || PROOF_MEANINGS[proof]
  );
}

function changedTests({ state, record }: StoryView): string {
  const builds = (state === 'done' && record?.builds.filter(({ isApproved }) => !isApproved)) || [];
  return builds
    .flatMap(({ attempt }) => attempt?.end?.testChanges?.findings ?? [])
    .map(asSentence)
    .join(' ');
}

function finalFailures({ name, record }: PrdView): string[] {
  const { finalChecks, finalReview } = record ?? {};
  const failures = [
    finalChecks?.failure && ['the final checks', finalChecks.failure.reason],
    finalReview?.approved === false && ['the final review', finalReview.feedback],
  ];
  return failures.flatMap((failure) =>
    failure
      ? `**Failed: ${failure[0] ?? ''} of ${reportText(name)}**. ${reportText(failure[1] ?? '', 1000)}`
      : [],
  );
}

/** From the latest run, and from those that last worked on a story. */
function refusals(prds: readonly PrdView[], runs: readonly PastRun[]): string[] {
  const current = new Set(
    prds.flatMap(({ stories }) =>
      stories.map(({ record }) => record?.attempts.findLast(({ kind }) => kind === 'build')?.run),
    ),
  );
  const notices = runs.flatMap(({ run }, age) =>
    age === 0 || current.has(run.start.run) ? run.notices : [],
  );
  return [
    ...new Set(notices.filter((each) => hasProblem(each, 'sandbox-refused')).map(({ message }) => message)),
  ];
}
