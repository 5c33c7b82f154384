/** Each story's attempts over time. */
import { plainText } from '../../../base/terminalText';
import { oneLine, shorten } from '../../../base/text';
import { formatDuration } from '../../../base/time';
import { isOnlySentBack } from '../../protocol/proof';
import type { JournalState } from '../../protocol/state';

/** Times are seconds since the first attempt. */
export interface Lane {
  label: string;
  bars: { start: number; end: number; hasFailed: boolean }[];
}

const MOST_LANES = 60;

/** `state` holds one run. */
export function timelineOf({ stories, run }: JournalState): Lane[] {
  const records = stories.all();
  const prds = run?.start.prds ?? [];
  const [first] = records.flatMap(({ attempts }) => attempts.map(({ start }) => start.time)).sort();
  const zero = Date.parse(first ?? '');
  const at = (time: string): number => (Date.parse(time) - zero) / 1000;
  return records
    .map(({ ref, attempts: own }) => ({
      label: shorten(
        oneLine(plainText(prds.length > 1 ? `${ref.prd.split('/').at(-1) ?? ''} ${ref.story}` : ref.story)),
        32,
      ).replace(/[^\p{L}\p{N} ._…-]/gu, '_'),
      bars: own
        .filter(({ kind }) => kind === 'build')
        .map(({ start, end }) => ({
          start: at(start.time),
          end: at((end ?? start).time),
          hasFailed: !!end?.failure && !isOnlySentBack(end.failure),
        })),
    }))
    .filter(({ bars }) => bars.length > 0)
    .sort((a, b) => (a.bars[0]?.start ?? 0) - (b.bars[0]?.start ?? 0))
    .slice(-MOST_LANES);
}

function lengthOf(lanes: readonly Lane[]): number {
  return Math.max(0.001, ...lanes.flatMap(({ bars }) => bars.map(({ end }) => end)));
}

export function timelineText(lanes: readonly Lane[]): string {
  const [length, width] = [lengthOf(lanes), 48];
  const labelWidth = Math.max(...lanes.map(({ label }) => label.length));
  const rows = lanes.map(({ label, bars }) => {
    const cells = Array.from({ length: width }, () => ' ');
    for (const { start, end, hasFailed } of bars) {
      const first = Math.min(width - 1, Math.floor((start / length) * width));
      cells.fill(hasFailed ? '░' : '█', first, Math.max(first + 1, Math.round((end / length) * width)));
    }
    return `${label.padEnd(labelWidth)} │${cells.join('')}│`;
  });
  return [
    '```text',
    ...rows,
    `${' '.repeat(labelWidth)}  0 to ${formatDuration(length)}; ░ is a failed attempt`,
    '```',
  ].join('\n');
}

/** In colours that read on a light and on a dark page. A failed attempt is hollow as well as red. */
export function timelineSvg(lanes: readonly Lane[]): string {
  const [length, row, width] = [lengthOf(lanes), 24, 560];
  const left = 16 + 8 * Math.max(0, ...lanes.map(({ label }) => label.length));
  const x = (seconds: number): number => Math.round(left + (seconds / length) * width);
  const shapes = lanes.flatMap(({ label, bars }, index) => [
    `<text x="0" y="${index * row + 16}">${label}</text>`,
    ...bars.map(
      ({ start, end, hasFailed }) =>
        `<rect x="${x(start)}" y="${index * row + 4}" width="${Math.max(3, x(end) - x(start) - 2)}" height="16" rx="3" ${hasFailed ? 'fill="none" stroke="#e5534b" stroke-width="2"' : 'fill="#2ea043"'}/>`,
    ),
  ]);
  const bottom = lanes.length * row + 4;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${left + width + 4}" height="${bottom + row}" font-family="sans-serif" font-size="13" fill="#848484">`,
    ...shapes,
    `<path d="M${left} ${bottom}h${width}" stroke="#848484"/>`,
    `<text x="${left}" y="${bottom + 16}">0</text>`,
    `<text x="${left + width / 2}" y="${bottom + 16}" text-anchor="middle">a hollow bar is a failed attempt</text>`,
    `<text x="${left + width}" y="${bottom + 16}" text-anchor="end">${formatDuration(length)}</text>`,
    '</svg>\n',
  ].join('\n');
}
