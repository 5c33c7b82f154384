/** Reads what a Markdown PRD says outside its stories. */
import type { Located, Prd } from '../model';
import { commandsIn, pathIn } from './fields';
import { type Section, sectionName } from './headings';
import { holdsChecks, labelMeaning } from './labels';
import type { Line } from './lines';
import { located, readHeading, readItem, readLabel } from './syntax';

const TITLE_PREFIX = /^(?:PRD|Product Requirements Document)\s*[:–—-]\s*/i;
const ONE_WORD_MAYBE_QUOTED = /^[`"']?([^\s`"']+)[`"']?$/;

/** Reads the title, the first paragraph, the branch and the quality gates. */
export function readPreamble(prd: Prd, lines: Line[], sections: Section[]): void {
  const title = sections.find((section) => section.level === 1);
  prd.title = title && sectionName(title).replace(TITLE_PREFIX, '');
  const firstStory = prd.stories[0]?.span.start ?? Infinity;
  for (const line of lines) {
    if (line.start >= firstStory) break;
    if (line.kind === 'text' || line.kind === 'hidden') readPreambleLine(prd, line);
  }
  prd.checks = sections
    .filter((section) => holdsChecks(sectionName(section)))
    .flatMap((section) => ownLines(section, lines).flatMap(commandsIn));
}

/** Hidden lines count too, because front matter may name the branch. */
function readPreambleLine(prd: Prd, line: Line): void {
  const item = readItem(line);
  const label = readLabel(line, item?.textStart ?? line.start);
  if (label) {
    const meaning = labelMeaning(label.name);
    if (meaning === 'sourceDesignDoc') prd.sourceDesignDoc = pathIn(label.value);
    if (meaning === 'branch') prd.branch ??= branchIn(label.value);
  } else if (line.kind === 'text' && !readHeading(line) && /^\p{L}/u.test(line.text)) {
    prd.description ??= line.text.trim();
  }
}

function branchIn({ value, span }: Located): Located | undefined {
  const name = ONE_WORD_MAYBE_QUOTED.exec(value)?.[1];
  return name === undefined ? undefined : located(name, span.start + value.indexOf(name));
}

/** A section's lines up to its first sub-heading. */
function ownLines(section: Section, lines: Line[]): Line[] {
  const all = lines.slice(section.index + 1, section.end);
  const subheading = all.findIndex((line) => readHeading(line));
  return subheading < 0 ? all : all.slice(0, subheading);
}
