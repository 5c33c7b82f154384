/** Decides which headings are stories. */
import { prefixOf } from '../ids';
import { labelMeaning, listsStories, LOOKALIKE_PREFIXES } from './labels';
import type { Line } from './lines';
import {
  type Caption,
  type Heading,
  readCaption,
  readHeading,
  readItem,
  readLabel,
  textFrom,
} from './syntax';

export interface Section extends Heading {
  /** The index of the heading's line, and of the line after the section's last. */
  index: number;
  end: number;
  caption: Caption;
  parent?: Section;
}

const GROUP_PREFIX = /^(?:PRD|PHASE|EPIC|MILESTONE|SPRINT)$/;

export function readSections(lines: Line[]): Section[] {
  const sections: Section[] = [];
  const open: Section[] = [];
  lines.forEach((line, index) => {
    const heading = readHeading(line);
    if (!heading) return;
    for (let last = open.at(-1); last && last.level >= heading.level; last = open.at(-1)) {
      last.end = index;
      open.pop();
    }
    const { level, hashes, textStart } = heading;
    const caption = readCaption(line, textStart);
    const section = {
      line,
      level,
      hashes,
      textStart,
      index,
      end: lines.length,
      caption,
      parent: open.at(-1),
    };
    sections.push(section);
    open.push(section);
  });
  return sections;
}

export function sectionName(section: Section): string {
  return textFrom(section.line, section.textStart).slice(0, 200);
}

/** The names of this heading and of those that it stands under, outermost first. */
export function headingsAbove(section: Section | undefined): string[] {
  return section ? [section, ...ancestors(section)].reverse().map(sectionName) : [];
}

/** A checkbox, a `US-` ID or the word "Story" leaves no doubt. */
export function isPlainlyStory({ box, id, word }: Caption): boolean {
  // An emoji or a word in brackets also decorates headings of every other kind.
  if (box && box.value.replace(/\s/g, '').length <= 3 && box.value.startsWith('[')) return true;
  return id !== undefined && (/story/i.test(word ?? '') || /^(?:US|STORY)$/.test(prefixOf(id.value)));
}

export function storySections(sections: Section[], lines: Line[]): Section[] {
  const sure = new Set(sections.filter((section) => isPlainlyStory(section.caption)));
  const groups = new Set([...sure].flatMap(ancestors));
  const kinds = new Set([...sure].filter((section) => section.caption.id).map(kindOf));
  const others = sections.filter(
    (section) => section.caption.id && !sure.has(section) && !groups.has(section),
  );
  // One heading that shows its kind to be stories speaks for the rest of that kind.
  for (const section of others) {
    if (
      !ancestors(section).some((above) => sure.has(above)) &&
      isLikelyStory(section, lines, sure.size > 0)
    ) {
      kinds.add(kindOf(section));
    }
  }
  const stories = new Set(sure);
  for (const section of others) {
    const isPartOfStory = ancestors(section).some((above) => stories.has(above));
    if (kinds.has(kindOf(section)) && !isPartOfStory) stories.add(section);
  }
  return sections.filter((section) => stories.has(section));
}

function ancestors(section: Section): Section[] {
  return section.parent ? [section.parent, ...ancestors(section.parent)] : [];
}

/** Headings of one kind share a prefix. Bare numbers must also share a level and a parent. */
function kindOf({ caption, level, parent }: Section): string {
  const prefix = caption.word?.toUpperCase() ?? prefixOf(caption.id?.value ?? '');
  return prefix || `${level} ${parent?.index ?? ''}`;
}

function isLikelyStory(section: Section, lines: Line[], hasSureStories: boolean): boolean {
  const { id, word, separator } = section.caption;
  const isDocumentTitle = section.level === 1 && section.index < 3 && section.end === lines.length;
  if (!id || isDocumentTitle) return false;
  const prefix = prefixOf(id.value);
  const body = lines.slice(section.index + 1, section.end).filter((line) => line.kind === 'text');
  const isListed = section.parent !== undefined && listsStories(sectionName(section.parent));
  const hasColon = /[:：]/.test(separator?.value ?? '');
  if (LOOKALIKE_PREFIXES.has(prefix)) {
    return !hasSureStories && !GROUP_PREFIX.test(prefix) && body.some(isCriteriaLabel);
  }
  if (prefix === '' && !word) {
    if (/^0\d+$/.test(id.value) && hasColon) return true;
    const isAboutStories = isListed && /stories/i.test(section.parent?.line.text ?? '');
    return !hasSureStories && (isAboutStories || body.some(isCriteriaLabel));
  }
  if (isListed || body.some(isCriteriaLabel)) return true;
  if (/^[A-Z]{2,}-\d+$/.test(id.value) && hasColon && !hasSureStories) return true;
  return !(hasSureStories && word) && body.some((line) => readItem(line)?.box);
}

export function isCriteriaLabel(line: Line): boolean {
  const heading = readHeading(line);
  const name = heading ? textFrom(line, heading.textStart) : readLabel(line, line.start)?.name;
  return name !== undefined && /accept|criteria/i.test(name) && labelMeaning(name) === 'criteria';
}
