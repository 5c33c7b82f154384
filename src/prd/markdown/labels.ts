import { bareWord, wordTable } from '../vocabulary';

const LABELS = wordTable({
  criteria: `acceptance-criteria acceptance criteria ac definition-of-done done-when tasks subtasks
    requirements success-criteria критерии-приёмки критерии-приемки 验收标准 受け入れ条件 受入基準`,
  description: 'description story user-story',
  dependsOn: 'depends-on blocked-by',
  looseDependsOn: 'dependencies dependency depends deps requires prerequisites after',
  priority: 'priority',
  type: 'type',
  specFile: 'spec spec-file',
  humanReview: 'human-review',
  checks: 'checks check',
  status: 'status state',
  branch: 'branch branch-name',
  sourceDesignDoc: 'source-design-doc',
});

const NO_TASKS_PHRASE =
  /criteria|definition of done|done when|success metric|open question|non[- ]?goal|out[- ]of[- ]scope/i;
const NO_TASKS_NAME = /^[\W\d]*(?:goals?|metrics|risks|assumptions|future \w+|notes)\W*$/i;
const CHECKS_NAME = /^[\W\d]*(?:quality (?:gates?|checks)|checks|(?:verification|validation) commands)\W*$/i;

export type LabelMeaning = NonNullable<ReturnType<typeof LABELS.get>>;

export function labelMeaning(name: string): LabelMeaning | undefined {
  return LABELS.get(bareWord(name));
}

/** Sections whose boxes describe the finished product, or work that is not to be done. */
export function holdsNoTasks(section: string): boolean {
  return NO_TASKS_PHRASE.test(section) || NO_TASKS_NAME.test(section);
}

export function listsStories(section: string): boolean {
  return /\b(?:stories|tasks|backlog)\W*$/i.test(section);
}

export function holdsChecks(section: string): boolean {
  return CHECKS_NAME.test(section);
}

/** Prefixes that number something other than stories. */
export const LOOKALIKE_PREFIXES = new Set(
  `FR NFR TR BR CR SR REQ AC SC TC UC PRD ADR RFC OQ Q R RISK KPI OKR GOAL G NG DEC D A EPIC E PHASE P M
  MILESTONE SPRINT WEEK DAY STEP PART OPTION TIER LEVEL V UTF SHA ISO CVE GPT`.split(/\s+/),
);
