/** Finds what looks like open work, and is part of no story that a run would build. */
import { distance } from 'fastest-levenshtein';
import { freeIds, prefixOf } from '../ids';
import type { Fix, Prd, ReaderFinding, Span, Story } from '../model';
import { contains, insertAt, lineEnding } from '../text';
import { headingsAbove, isCriteriaLabel, sectionName, type Section } from './headings';
import { LOOKALIKE_PREFIXES } from './labels';
import type { Page } from './page';
import { readItem, textFrom } from './syntax';
import type { Task } from './tasks';
import type { Line } from './lines';

// Boxes under such a heading describe the finished product, or are for people.
const NO_WORK =
  /criteria|acceptance|success|definition|validat|verif|quality|requirement|prerequisite|review|approv|sign[- ]?off|manual|post-completion|question|decision|risk|metric|optional|future|nice[- ]to[- ]have|example|template|legend/i;
const OPTIONAL = /\(optional\)|\[optional\]|^\W*optional\b/i;
/** What is left of hashes and a box, and then an ID. */
const DAMAGED_START = /^(.{0,14}?)(?:[a-z]?)(([A-Z]{1,12})-\d{1,6})\b/;
const HEADING_IN_LINE = /(?<=[^\s#].?)(?<!#)#{2,4} ?(?:\[[ xX]\] ?)?[A-Z]+-\d+:/;

function unread(span: Span, message: string, fix?: Fix): ReaderFinding {
  return { rule: 'unread-work', span: { start: span.start, end: span.end }, message, fix, isOpenWork: true };
}

/** `strays` are the boxes outside every story. */
export function unreadWork(page: Page, strays: readonly Task[]): ReaderFinding[] {
  const { prd } = page;
  const headings = [...damagedHeadings(page), ...plainHeadings(page)];
  const reported = new Set([
    ...headings.map(({ span }) => span.start),
    ...prd.listedStories.map(({ line }) => line.start),
  ]);
  const ids = new Set(prd.stories.map(({ id }) => id));
  const boxes = strays.filter(
    ({ box, line, section, caption, isExcluded }) =>
      box.state === 'open' &&
      // A table of contents.
      !(caption.id && !/^\d/.test(caption.id.value) && ids.has(caption.id.value)) &&
      !isExcluded &&
      !OPTIONAL.test(line.text.slice(box.span.end - line.start)) &&
      !reported.has(line.start) &&
      !reported.has(section?.line.start ?? -1) &&
      !headingsAbove(section)
        .slice(section && isUnderTitle(section) ? 1 : 0)
        .some((name) => NO_WORK.test(name)),
  );
  return [
    ...new Map(headings.toReversed().map((finding) => [finding.span.start, finding])).values(),
    ...boxes.map(({ line }) =>
      unread(
        line,
        'This box is open, but it is in no story, so no run builds it. Make it a story, tick it, or move it under a heading such as "Success Criteria".',
      ),
    ),
    ...prd.stories.flatMap(openUnderTicked),
  ];
}

function isUnderTitle(section: Section): boolean {
  return section.parent ? isUnderTitle(section.parent) : section.level === 1;
}

/** A heading's criteria are often left open when it is ticked. A task's children are work of their own. */
function openUnderTicked({ source, done, criteria }: Story): ReaderFinding[] {
  if (source.kind !== 'task' || !done) return [];
  const fix = {
    title: 'Untick the task above it',
    isSafe: false,
    edits: [{ span: source.box.span, text: '[ ]' }],
  };
  return criteria
    .filter(({ box, text }) => box?.state === 'open' && !OPTIONAL.test(text))
    .map(({ span }) =>
      unread(
        span,
        'This is open, but the task above it is ticked, so no run builds it. Tick this, or untick the task.',
        fix,
      ),
    );
}

function headingLead({ stories, dialect }: Prd, isDone: boolean): string {
  const hashes = stories.flatMap(({ source }) => (source.kind === 'heading' ? source.hashes.value : []))[0];
  return `${hashes || '###'} ${isDone ? '[x] ' : dialect === 'criteria-md' && hashes ? '' : '[ ] '}`;
}

/** `US-004: Title` in plain text, in bold or as a list item would become a part of the story above. */
function isCaptionInStory({ stories, workflow }: Prd, line: Line, start: string): boolean {
  return (
    !workflow &&
    /^[\s*_+•-]*(?:\d+[.)] )?(?:\[.?\])?[\s*_]*[A-Z]/.test(start) &&
    /^[*_]*(?:[:：]| [-–—] )/.test(line.text.slice(start.length)) &&
    stories.some(({ span }) => contains(span, line.start))
  );
}

function damagedHeadings({ prd, lines }: Page): ReaderFinding[] {
  const starts = new Set([
    ...prd.stories.map(({ span }) => span.start),
    ...prd.listedStories.map(({ line }) => line.start),
  ]);
  const ids = new Set(prd.stories.map(({ id }) => id.toUpperCase()));
  const prefixes = new Set(['US', ...prd.stories.map(({ id }) => prefixOf(id))]);
  const message = "This looks like a story's heading, but Ralph cannot read it as one, so no run builds it.";

  return lines.flatMap((line, index): ReaderFinding | [] => {
    if (
      line.kind === 'code' ||
      line.kind === 'hidden' ||
      !line.text.includes('-') ||
      line.text.startsWith('> ')
    )
      return [];
    const joined = line.text.includes('##') && HEADING_IN_LINE.exec(line.text);
    if (joined && joined.index > 2 && !/`.*`/.test(line.text)) {
      const at = line.start + joined.index;
      const fix = { title: 'Start a new line', isSafe: false, edits: [insertAt(at, lineEnding(prd.text))] };
      return unread({ start: at, end: line.end }, message, fix);
    }
    const [, lead = '', id = '', prefix = ''] =
      (!starts.has(line.start) && DAMAGED_START.exec(line.text)) || [];
    const isBelowHashes = /^#+[ [\]xX]*$/.test(lines[index - 1]?.text ?? '');
    const isHeadingLike =
      isBelowHashes || /#|^\s*\[.?\]/.test(lead) || isCaptionInStory(prd, line, lead + id);
    if (!isHeadingLike || !prefixes.has(prefix) || ids.has(id) || /\p{L}{2}/u.test(lead)) return [];
    const isDone = /[[(] ?[xX] ?[\])]/.test(lead);
    const edits = [
      {
        span: { start: line.start, end: line.start + line.text.indexOf(id) },
        text: headingLead(prd, isDone),
      },
    ];
    return {
      ...unread(line, message, { title: 'Repair the heading', isSafe: false, edits }),
      isOpenWork: !isDone,
    };
  });
}

/** A heading that stands among the stories, at their level, and has criteria. */
function plainHeadings({ prd, lines, sections }: Page): ReaderFinding[] {
  const starts = new Set(prd.stories.map(({ span }) => span.start));
  const ofStories = sections.filter(({ line }) => starts.has(line.start));
  const levels = new Set(ofStories.map(({ level }) => level));
  const parents = new Set(ofStories.map(({ parent }) => parent));
  const shapeOf = (id: string): string => id.replace(/\d/g, '0');
  const shapes = new Set(prd.stories.flatMap(({ id }) => (/^[A-Z]+-\d+$/.test(id) ? shapeOf(id) : [])));
  const nextId = freeIds(prd);
  return sections.flatMap((section) => {
    const { line, level, parent, textStart, index, end } = section;
    if (
      starts.has(line.start) ||
      !levels.has(level) ||
      parents.has(section) ||
      (parent && starts.has(parent.line.start))
    )
      return [];
    const body = lines.slice(index + 1, end).filter(({ kind }) => kind === 'text');
    const junk = /^(?:[-*] +)?(?:[[(][^\p{L}\p{N}]?[\])]? *)?/u.exec(textFrom(line, textStart))?.[0] ?? '';
    const hasBoxLike = /[\])] *$|\[ $/.test(junk);
    const boxes = body.flatMap((each) => readItem(each)?.box ?? []);
    const isDone = boxes.length > 0 && boxes.every(({ state }) => state === 'done');
    // One slip away from the other stories' IDs, perhaps by a line break.
    const start = /^(.{2,20}?): /.exec(
      textFrom(line, textStart) +
        (textFrom(line, textStart).length < 8 ? (lines[index + 1]?.text ?? '') : ''),
    )?.[1];
    const hasIdLike =
      start !== undefined &&
      !LOOKALIKE_PREFIXES.has(prefixOf(start)) &&
      [...shapes].some((shape) => distance(shapeOf(start), shape) <= 1);
    const isStoryLike =
      hasBoxLike ||
      hasIdLike ||
      (body.some(isCriteriaLabel) &&
        !body.some(({ start }) => starts.has(start)) &&
        !NO_WORK.test(sectionName(section).slice(0, 25)));
    if (!isStoryLike || isDone) return [];
    const edits = [
      {
        span: { start: line.start, end: textStart + (hasBoxLike ? junk.length : 0) },
        text: `${headingLead(prd, false)}${nextId()}: `,
      },
    ];
    return unread(
      line,
      'This looks like a story, but Ralph knows neither its ID nor its checkbox, so no run builds it.',
      { title: 'Make it a story', isSafe: false, edits },
    );
  });
}
