/** The table of a PRD's stories. */
import { listed } from '../../../base/text';
import { formatDuration } from '../../../base/time';
import { countAttempts, resultsOf, type StoryRecord } from '../../protocol/storyRecord';
import { actionsFor } from '../actions';
import { shownText } from '../evidence';
import { formatUsage } from '../format';
import { refinementText, STATE_MARKS, type StoryView, uncommittedText } from '../stories';
import { link, type ReportLinks } from './links';
import { reportText, table } from './text';

export function nameOf({ story }: StoryView): string {
  return reportText(`${story.id} ${story.title}`, 120);
}

export function overview(views: readonly StoryView[], links: ReportLinks): string {
  const rows = views.map((view) => {
    const { record } = view;
    const attempts = record ? countAttempts(record) : 0;
    return [
      nameOf(view),
      stateText(view),

      attempts ? String(attempts) : '',
      record && attempts ? formatDuration(record.seconds) : '',
      reportText(agentsOf(record).join(', ')),
      reportText(record ? formatUsage(record.usage) : ''),
      changesLink(view, links),
    ];
  });
  return table([['Story', 'State', 'Attempts', 'Time', 'Agent', 'Cost', 'Changes'], ...rows]);
}

function stateText(view: StoryView): string {
  const { state, record, proof, refinement, waitsFor } = view;
  const build = state === 'done' ? record?.builds.at(-1) : undefined;
  const remarks = [
    proof,
    state === 'done' && shownText(view),
    refinement ? refinementText(refinement) : build?.attempt?.isRefinement && 'refined',
    build && uncommittedText(build.done),
    state === 'pending' && record?.lastEvent === 'storyReverted' && 'reverted',
    waitsFor.length > 0 && `waits for ${listed(waitsFor)}`,
  ];
  return `${STATE_MARKS[state]} ${reportText([state, ...remarks].filter(Boolean).join(', '))}`;
}

export function agentsOf(record: StoryRecord | undefined): string[] {
  return [...new Set(resultsOf(record).flatMap(({ agent }) => agent ?? []))];
}

/** Its commits, or else what there is instead. */
export function changesLink(view: StoryView, { changes }: ReportLinks, text?: string): string {
  const commits = view.record?.landed.flatMap(({ commit }) => commit?.slice(0, 7) ?? []).join(' ') ?? '';
  const path = actionsFor(view).includes('show-changes') ? changes?.(view.ref) : undefined;
  return path === undefined
    ? text
      ? ''
      : reportText(commits)
    : link(text ?? (reportText(commits) || 'Show'), path);
}
