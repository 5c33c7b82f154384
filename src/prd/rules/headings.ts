/** Rules about the form of Markdown story headings. */
import { shorten } from '../../base/text';
import { referencesByStory, titleWordTest, writeId } from '../ids';
import { renameEdits } from '../mentions';
import type { Box, Finding, Fix, HeadingSource, Prd, Span, Story, TextEdit } from '../model';
import { insertAt, lineEnding } from '../text';
import { bareWord } from '../vocabulary';
import type { Rule } from './rule';

const STANDARD_BOX = /^\[[ xX-]\]$/;
const ID_WITHOUT_HYPHEN = /^([a-z]{2,})[ _.\u2010\u2011\u2013]?(\d+)$/i;
const LEFTOVER_SEPARATOR = /^[:：][ \t]*/;

function* headings(prd: Prd): Iterable<[Story, HeadingSource]> {
  for (const story of prd.stories) if (story.source.kind === 'heading') yield [story, story.source];
}

function replaceWith(title: string, span: Span, text: string, isSafe = true): Fix {
  return { title, isSafe, edits: [{ span, text }] };
}

function standardBox({ done, skipped }: Pick<Story, 'done' | 'skipped'>): string {
  if (done) return '[x]';
  return skipped ? '[-]' : '[ ]';
}

export const headingLevel: Rule = {
  name: 'heading-level',
  severity: 'warning',
  *check(prd) {
    if (prd.dialect !== 'checkbox-md') return;
    for (const [story, { hashes }] of headings(prd)) {
      if (hashes.value === '###' || hashes.value === '') continue;
      yield {
        span: hashes.span,
        message: 'Other PRD tools find a story only under a "###" heading.',
        fix: replaceWith('Use ###', hashes.span, '###', keepsItsText(prd, story, hashes.value.length)),
      };
    }
  },
};

/** A new level moves the story's end if a heading between the two levels stands in it or right after it. */
function keepsItsText(prd: Prd, story: Story, level: number): boolean {
  if (level < 3) return !/^#{2,3} /m.test(prd.text.slice(story.headSpan.end, story.span.end));
  const next = /^[\s-]*(#+) *(.?)/.exec(prd.text.slice(story.span.end, story.span.end + 200));
  return !next?.[1] || next[1].length <= 3 || next[2] === '[';
}

export const checkboxFormat: Rule = {
  name: 'checkbox-format',
  severity: 'warning',
  *check(prd) {
    if (prd.dialect !== 'checkbox-md') return;
    for (const [story, source] of headings(prd)) {
      if (!source.box) yield missingBox(story, source);
      else if (isMisshapen(prd, story, source.box, source))
        yield misshapenBox(prd, story, source.box, source);
    }
  },
};

function missingBox(story: Story, { hashes, textStart }: HeadingSource): Finding {
  const box = standardBox(story);
  const gap = hashes.value && textStart === hashes.span.end ? ' ' : '';
  return {
    span: story.idSpan ?? story.headSpan,
    message: 'This story has no checkbox, though others do. Other PRD tools skip it.',
    fix: { title: `Add ${box}`, isSafe: true, edits: [insertAt(textStart, `${gap}${box} `)] },
  };
}

function isMisshapen(prd: Prd, story: Story, box: Box, { hashes, textStart }: HeadingSource): boolean {
  const followsHashes = hashes.value !== '' && prd.text.slice(hashes.span.end, box.span.start).trim() === '';
  const hasSpaceBefore = box.span.start > hashes.span.end;
  const hasSpaceAfter = textStart > box.span.end || textStart === story.headSpan.end;
  return followsHashes && !(hasSpaceBefore && hasSpaceAfter && STANDARD_BOX.test(box.value));
}

function misshapenBox(
  prd: Prd,
  story: Story,
  { span, state, value }: Box,
  { hashes, textStart, status }: HeadingSource,
): Finding {
  const box = standardBox({ done: state === 'done', skipped: state === 'skipped' });
  // A word such as "blocked" says more than a box, so it becomes the story's status.
  const word = /\p{L}[\p{L} _-]{2,}/u.exec(value)?.[0].trim();
  const eol = lineEnding(prd.text);
  const edits = [
    { span: { start: hashes.span.end, end: textStart }, text: ` ${box} ` },
    ...(word && !status ? [insertAt(story.headSpan.end, `${eol}${eol}**Status:** ${word}`)] : []),
  ];
  const isSafe = !word || !status || bareWord(word) === bareWord(status.value);
  return {
    span,
    message: `Other PRD tools know a checkbox only as "${box}", with a space on each side.`,
    fix: { title: `Use ${box}`, isSafe, edits },
  };
}

export const idFormat: Rule = {
  name: 'id-format',
  severity: 'warning',
  *check(prd, { nextId }) {
    let taken: Set<string> | undefined;
    let references: ReturnType<typeof referencesByStory> | undefined;
    const isTitleWord = titleWordTest(prd);
    for (const [story, { textStart }] of headings(prd)) {
      if (!story.idSpan) continue;
      if (isTitleWord(story)) {
        references ??= referencesByStory(prd);
        const id = nextId();
        const edits = [
          insertAt(textStart, `${id}: `),
          ...(references.get(story) ?? []).map((span) => writeId(prd, span, id)),
        ];
        yield {
          span: story.idSpan,
          message: `Ralph takes ${shorten(story.id, 40)} for the ID, but it looks like a part of the title. Put an ID such as ${id} before it.`,
          fix: { title: `Add the ID ${id}`, isSafe: true, edits },
        };
        continue;
      }
      const parts = ID_WITHOUT_HYPHEN.exec(story.id);
      if (!parts && /\d/.test(story.id)) continue;
      taken ??= new Set(prd.stories.map(({ id }) => id.toUpperCase()));
      references ??= referencesByStory(prd);
      const hyphenated = parts && `${parts[1] ?? ''}-${parts[2] ?? ''}`;
      const id = hyphenated && !taken.has(hyphenated.toUpperCase()) ? hyphenated : nextId();
      taken.add(id.toUpperCase());
      yield {
        span: story.idSpan,
        message: `Other PRD tools need an ID to be a prefix, a hyphen and a number, as in ${id}.`,
        fix: { title: `Change to ${id}`, isSafe: true, edits: renameEdits(prd, story, id, references) },
      };
    }
  },
};

export const idSeparator: Rule = {
  name: 'id-separator',
  severity: 'warning',
  *check(prd) {
    const isTitleWord = titleWordTest(prd);
    for (const [story, { separator }] of headings(prd)) {
      if (!separator || !story.title || separator.value.startsWith(':') || isTitleWord(story)) continue;
      // "### 1. Title" and "### [US-001] Title" are styles of their own, not slips.
      const isOwnStyle = /^\d/.test(story.id) || separator.span.start !== story.idSpan?.end;
      if (prd.dialect === 'criteria-md' && isOwnStyle) continue;
      yield {
        span: separator.span,
        message: 'Other PRD tools need a colon between the ID and the title.',
        fix: replaceWith('Use a colon', separator.span, ': '),
      };
    }
  },
};

export const idMissing: Rule = {
  name: 'id-missing',
  severity: 'error',
  *check(prd, { nextId }) {
    for (const [story, { textStart }] of headings(prd)) {
      if (story.idSpan) continue;
      const id = nextId();
      const gap = /\s/.test(prd.text.charAt(textStart - 1)) ? '' : ' ';
      const leftover = LEFTOVER_SEPARATOR.exec(prd.text.slice(textStart, story.headSpan.end))?.[0] ?? '';
      const span = { start: textStart, end: textStart + leftover.length };
      yield {
        span: story.headSpan,
        message: `This story has no ID. Ralph needs one, such as ${id}, to record its progress.`,
        fix: replaceWith(`Add the ID ${id}`, span, `${gap}${id}: `),
      };
    }
  },
};

export const storyAsListItem: Rule = {
  name: 'story-as-list-item',
  severity: 'warning',
  *check(prd) {
    const isTaskList = prd.dialect === 'checklist-md';
    // All at once: an item that stayed behind would become a criterion of the new heading above it.
    const edits = prd.listedStories.map(({ line, box }): TextEdit => ({
      span: { start: line.start, end: box.span.start },
      text: '### ',
    }));
    const title = edits.length > 1 ? 'Make every listed story a heading' : 'Make it a heading';
    const isSafe = !isTaskList || prd.listedStories.length === prd.stories.length;
    const fix = { title, isSafe, edits };
    for (const { id } of prd.listedStories) {
      const name = shorten(id.value, 40);
      yield isTaskList
        ? {
            span: id.span,
            message: `${name} is a list item. Other PRD tools find stories only under headings.`,
            fix,
          }
        : {
            span: id.span,
            severity: 'error',
            message: `${name} is a list item among story headings, so it would never run.`,
            fix,
          };
    }
  },
};
