/** The keys that JSON PRDs use for each thing. Earlier names win where a story has several. */
import { distance } from 'fastest-levenshtein';
import type { Property, ReaderFinding, StoryField } from '../model';
import { bareWord, wordTable } from '../vocabulary';
import { spanOf } from './tree';

const STORY_KEYS: Record<StoryField, string> = {
  id: 'id storyId taskId featureId key',
  title: 'title name summary task feature story',
  description: 'description desc details userStory text content goal requirement',
  criteria: `acceptanceCriteria acceptance criteria acceptanceTests successCriteria definitionOfDone ac
    stepsToVerify verificationSteps steps subtasks actionItems tests verification`,
  flag: 'passes passed pass passing done isDone complete isComplete completed isCompleted implemented finished',
  status: 'status state',
  skip: 'skip skipped',
  inProgress: 'inProgress',
  priority: 'priority prio order',
  dependsOn: 'dependsOn blockedBy dependencies depends deps requires after',
  checks: 'checks testCommand testCommands verifyCommand verifyCommands fastChecks qualityGates testSteps',
  type: 'type',
  spec: 'spec specs',
  specFile: 'specFile',
  humanReview: 'humanReview',
  notes: 'notes note',
  verifiedAt: 'verified_at',
  evidence: 'evidence',
};

const STORY_FIELDS = wordTable(STORY_KEYS);
const RANKS = new Map([...STORY_FIELDS.keys()].map((word, rank) => [word, rank]));

export const TOP_KEYS = wordTable({
  title: 'project projectName title name feature featureName',
  description: 'description overview summary goal',
  branch: 'branchName branch gitBranch featureBranch',
  sourceDesignDoc: 'sourceDesignDoc',
  checks: `checks qualityGates qualityChecks verifyCommand verifyCommands verificationCommands testCommand
    fastChecksDefault`,
});

/** Under these keys an object is a story, whatever it holds. */
export const STORY_LIST_KEYS = ['userstories', 'stories'];
/** These keys also occur in other files, so their objects must look like stories. */
export const OTHER_LIST_KEYS = [
  'tasks',
  'features',
  'items',
  'requirements',
  'issues',
  'todos',
  'backlog',
  'tickets',
  'workitems',
];
export const GROUP_KEYS = [
  'phases',
  'epics',
  'milestones',
  'sprints',
  'groups',
  'sections',
  'categories',
  'waves',
  'modules',
];

export interface KeyMeaning {
  field: StoryField;
  rank: number;
  /** The key that was meant, when this one is misspelled. */
  meant?: string;
}

const SPELLINGS = [
  'title',
  'description',
  'acceptanceCriteria',
  'acceptance_criteria',
  'passes',
  'priority',
  'dependsOn',
  'dependencies',
  'humanReview',
  'specFile',
  'status',
];
const REAL_WORDS = new Set([
  'titles',
  'states',
  'phases',
  'parses',
  'pauses',
  'passos',
  'specfiles',
  'dependents',
  'dependency',
  'descriptions',
]);
const meanings = new Map<string, KeyMeaning | undefined>();

export function storyKeyMeaning(key: string): KeyMeaning | undefined {
  if (!meanings.has(key)) {
    // A language server lives long and sees every half-typed key.
    if (meanings.size > 5000) meanings.clear();
    const meant = STORY_FIELDS.has(bareWord(key)) ? undefined : nearestSpelling(key, SPELLINGS);
    const word = bareWord(meant ?? key);
    const field = STORY_FIELDS.get(word);
    meanings.set(key, field && { field, rank: meant ? RANKS.size : (RANKS.get(word) ?? 0), meant });
  }
  return meanings.get(key);
}

/** The name that `key` is a slip of the fingers away from. */
export function nearestSpelling(key: string, names: string[]): string | undefined {
  const word = bareWord(key);
  if (word.length < 4 || word.length > 30 || REAL_WORDS.has(word)) return undefined;
  const sorted = (text: string): string => Array.from(text).sort().join('');
  const near = names.filter((name) => {
    const right = bareWord(name);
    // "description2" and "descriptionEn" are keys of their own.
    if (word.startsWith(right) && word !== right + right.slice(-1)) return false;
    const edits = distance(word, right);
    return edits === 1 || (edits === 2 && (right.length >= 11 || sorted(word) === sorted(right)));
  });
  return near.find((name) => name.includes('_') === key.includes('_')) ?? near[0];
}

export function misspelled({ key, keyNode }: Property, meant: string): ReaderFinding {
  const span = spanOf(keyNode);
  return {
    rule: 'misspelled-field',
    span,
    message: `"${key}" looks like a misspelling of "${meant}".`,
    fix: { title: `Rename to "${meant}"`, isSafe: true, edits: [{ span, text: `"${meant}"` }] },
  };
}
