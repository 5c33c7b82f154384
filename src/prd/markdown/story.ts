/** Reads one heading or one task, with the lines under it, as a story. */
import { blankStory, type Prd, type Span, type Story } from '../model';
import { statusOf } from '../vocabulary';
import { readBody } from './body';
import { dependenciesIn } from './fields';
import type { Section } from './headings';
import type { Line } from './lines';
import { located, textFrom } from './syntax';
import type { Task } from './tasks';

const BLANK_OR_RULE = /^\s*(?:-{3,}\s*)?$/;
const DECORATION = /^[✅☑✔✓]\uFE0F?$/u;
const DEPENDENCY_ASIDE = /\((?:depends on|blocked by):? ([^()]*)\)$/i;

export function headingStory({ line, hashes, caption }: Section, body: Line[], prd: Prd): Story {
  const { box, separator, textStart } = caption;
  const source: Story['source'] = { kind: 'heading', hashes, box, separator, textStart, status: undefined };
  const story = blankStory(...spans(line, body), source);
  story.id = caption.id?.value ?? '';
  story.idSpan = caption.id?.span;
  story.title = caption.title;
  readBody(story, body, prd.findings);

  const status = source.status && statusOf(source.status.value);
  const boxes = story.criteria.flatMap((criterion) => criterion.box ?? []);
  const isAllTicked = boxes.length > 0 && boxes.every((each) => each.state === 'done');
  // A ✅ at the end of a heading also marks what is agreed on, so unticked criteria leave it in doubt.
  if (
    box &&
    DECORATION.test(box.value) &&
    box.span.start > textStart &&
    boxes.length > 0 &&
    boxes.every(({ state }) => state === 'open')
  ) {
    const message =
      'The heading has this mark, but no criterion is ticked, so Ralph treats the story as pending. Tick them if it is done.';
    prd.findings.push({ rule: 'unknown-status', span: box.span, message });
    source.box = undefined;
  }
  story.done = source.box ? source.box.state === 'done' : status === 'done' || isAllTicked;
  story.skipped = !story.done && (box?.state === 'skipped' || status === 'skipped');
  return story;
}

export function taskStory({ line, box, caption, body }: Task, prd: Prd): Story {
  const story = blankStory(...spans(line, body), { kind: 'task', box, textStart: caption.textStart });
  // "1. Set up" numbers a list, which may start again under each heading.
  const hasColon = /[:：]/.test(caption.separator?.value ?? '');
  const id = hasColon || /^[A-Z]+-\d/.test(caption.id?.value ?? '') ? caption.id : undefined;
  story.id = id?.value ?? '';
  story.idSpan = id?.span;
  story.title = id || !caption.id ? caption.title : textFrom(line, caption.textStart);
  const aside = DEPENDENCY_ASIDE.exec(story.title);
  if (aside?.[1]) {
    story.dependsOn = dependenciesIn(located(aside[1], line.start + line.text.lastIndexOf(aside[1])), false);
    story.title = story.title.slice(0, aside.index).trimEnd();
  }
  readBody(story, body, prd.findings);
  story.done = box.state === 'done';
  story.skipped = box.state === 'skipped';
  return story;
}

/** The span of the whole story, and that of its first line. */
function spans(head: Line, body: Line[]): [Span, Span] {
  const last = body.findLast((line) => !BLANK_OR_RULE.test(line.text) || line.kind === 'hidden') ?? head;
  return [
    { start: head.start, end: last.end },
    { start: head.start, end: head.end },
  ];
}
