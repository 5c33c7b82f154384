/** Tells PRDs from the other Markdown and JSON files that an editor opens. */
import type { Format, Prd } from '../prd/model';
import {
  holdsStories,
  isIgnored,
  isPrdAt,
  isPrdByContent,
  type Location,
  mentionsStories,
} from '../workspace/locations';

export interface Clues {
  location: Location;
  /** The version before this edit was a PRD. */
  wasPrd: boolean;
}

// A file that `isPrdByContent` accepts has one of these, and a search costs far less than a parse.
const CONTENT_MARKS: Partial<Record<Format, RegExp>> = {
  markdown: /^[ \t]*#{1,6}.{0,30}?(?:\bUS-\d|\][^\w\n]{0,8}[a-z]{1,24}-?\d)/im,
  json: /"passes"\s*:\s*"?(?:true|false)/i,
};

const QUICK_TO_PARSE = 200_000;

export function isWorthParsing(text: string, format: Format, { location, wasPrd }: Clues): boolean {
  if (location === 'excluded') return false;
  if (location === 'usual' || location === 'task-list' || wasPrd) return true;
  if (location === 'named' && (text.length < QUICK_TO_PARSE || mentionsStories(text))) return true;
  return CONTENT_MARKS[format]?.test(text) ?? false;
}

export function isPrd(prd: Prd, { location, wasPrd }: Clues): boolean {
  // A half-typed edit may remove the very mark that the PRD was known by.
  const isStillPrd = wasPrd && !isIgnored(prd) && prd.dialect !== 'checklist-md' && holdsStories(prd);
  return isPrdAt(location, prd) || isPrdByContent(prd) || isStillPrd;
}
