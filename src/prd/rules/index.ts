import {
  noCriteria,
  storyTooLarge,
  templatePlaceholder,
  uiWithoutBrowserCheck,
  vagueCriterion,
} from './advice';
import { dependencyCycle, dependencyOutOfOrder, unknownDependency } from './dependencies';
import { checkboxFormat, headingLevel, idFormat, idMissing, idSeparator, storyAsListItem } from './headings';
import { invalidBranchName, jsonTwin, missingSpecFile } from './outside';
import { readerRule, type Rule } from './rule';
import { duplicateId, emptyTitle, noPendingStories, noStories } from './stories';

/** These faults leave the rest of the file in doubt, so nothing else is reported beside them. */
export const FATAL_RULES: readonly Rule[] = [
  readerRule('too-large', 'error'),
  readerRule('encoding', 'error'),
  readerRule('merge-conflict', 'error'),
  readerRule('json-syntax', 'error'),
  readerRule('yaml-syntax', 'error'),
  readerRule('state-elsewhere', 'error'),
  readerRule('unclosed-block', 'error'),
];

export const STORY_RULES: readonly Rule[] = [
  headingLevel,
  checkboxFormat,
  idFormat,
  idSeparator,
  idMissing,
  storyAsListItem,
  duplicateId,
  emptyTitle,
  noStories,
  readerRule('field-type', 'error'),
  readerRule('misspelled-field', 'warning'),
  readerRule('unknown-status', 'warning'),
  readerRule('unread-stories', 'warning'),
  readerRule('unread-work', 'warning'),
  templatePlaceholder,
  unknownDependency,
  dependencyCycle,
  missingSpecFile,
  invalidBranchName,
  noPendingStories,
  jsonTwin,
  noCriteria,
  vagueCriterion,
  storyTooLarge,
  dependencyOutOfOrder,
  uiWithoutBrowserCheck,
];

// Another workflow's list follows its makers' style, so Ralph gives no advice on that.
const ABOUT_STYLE = [
  headingLevel,
  checkboxFormat,
  idFormat,
  idSeparator,
  noCriteria,
  vagueCriterion,
  storyTooLarge,
  dependencyOutOfOrder,
  uiWithoutBrowserCheck,
];
export const TASK_LIST_RULES = STORY_RULES.filter((rule) => !ABOUT_STYLE.includes(rule));

export const RULES: readonly Rule[] = [...FATAL_RULES, ...STORY_RULES];
