/** The parts of the report that go story by story. */
import { formatDuration } from '../../../base/time';
import { formatUsage } from '../format';
import { secondsSpent, STATE_MARKS, storyDetail, type StoryView, uncommittedText } from '../stories';
import { reportText } from './text';

export function section(heading: string, body: string): string {
  return body && `${heading}\n\n${body}`;
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${reportText(line)}`).join('\n');
}

export function nameOf({ story }: StoryView): string {
  return reportText(`${story.id} ${story.title}`, 120);
}

export function overview(views: readonly StoryView[]): string {
  const hasCost = views.some(({ record }) => record && formatUsage(record.usage));
  const row = (cells: (string | false)[]): string =>
    `| ${cells.filter((cell) => cell !== false).join(' | ')} |`;
  const rows = views.map((view) => {
    const { state, record, proof } = view;
    const attempts = record?.attempts.filter(({ kind }) => kind === 'build').length;
    return row([
      nameOf(view),
      `${STATE_MARKS[state]} ${state}${proof ? `, ${proof}` : ''}${state === 'done' && record?.done?.uncommitted ? `, ${reportText(uncommittedText(record.done))}` : ''}`,
      attempts ? String(attempts) : '',
      record && attempts ? formatDuration(secondsSpent(record)) : '',
      hasCost && reportText(record ? formatUsage(record.usage) : ''),
      record?.landed.flatMap(({ commit }) => commit?.slice(0, 7) ?? []).join(' ') ?? '',
    ]);
  });
  const header = ['Story', 'State', 'Attempts', 'Time', hasCost && 'Cost', 'Commit'];
  return [row(header), row(header.map((cell) => cell && '---')), ...rows].join('\n');
}

export function unresolved(views: readonly StoryView[]): string {
  const open = views.filter(({ state }) => state !== 'done');
  return open
    .map((view) => {
      const { state, record } = view;
      const why =
        storyDetail(view) || (state === 'skipped' ? 'It was skipped.' : 'The run has not finished it.');
      const kept = record?.kept ? ` Its work is kept at ${record.kept.ref}.` : '';
      return `- **${nameOf(view)}**: ${reportText(why + kept, 1000)}`;
    })
    .join('\n');
}
