import type { Node } from 'jsonc-parser';

/** Offsets into the PRD's text, in UTF-16 code units. */
export interface Span {
  start: number;
  end: number;
}

export interface Located {
  value: string;
  span: Span;
}

export interface TextEdit {
  span: Span;
  text: string;
}

export type Format = 'markdown' | 'json' | 'yaml';
export type Dialect = 'checkbox-md' | 'criteria-md' | 'checklist-md' | 'json' | 'yaml';
export type Severity = 'error' | 'warning' | 'info';

/** A checkbox, an emoji or a bracketed word that says whether something is done. */
export interface Box extends Located {
  state: 'open' | 'done' | 'skipped';
}

export interface Criterion {
  text: string;
  span: Span;
  box?: Box;
  /** The done flag of a criterion that is a JSON object. */
  flag?: Node;
  /** The status of a criterion that is a subtask. */
  status?: Node;
}

export interface Dependency extends Located {
  /** Absent when no story has this ID. */
  story?: Story;
  /** From a field that also lists other things, such as packages. */
  isLoose?: boolean;
}

export interface HeadingSource {
  kind: 'heading';
  hashes: Located;
  box?: Box;
  /** What stands between the ID and the title. */
  separator?: Located;
  /** Where the text after the hashes and the box begins. */
  textStart: number;
  status?: Located;
}

export interface TaskSource {
  kind: 'task';
  box: Box;
  textStart: number;
  status?: Located;
}

export type StoryField =
  | 'id'
  | 'title'
  | 'description'
  | 'criteria'
  | 'flag'
  | 'status'
  | 'skip'
  | 'inProgress'
  | 'priority'
  | 'dependsOn'
  | 'checks'
  | 'type'
  | 'spec'
  | 'specFile'
  | 'humanReview'
  | 'notes'
  | 'verifiedAt'
  | 'evidence';

export interface Property {
  key: string;
  keyNode: Node;
  value: Node;
}

export interface JsonSource {
  kind: 'json';
  node: Node;
  fields: Partial<Record<StoryField, Property>>;
}

export interface Story {
  /** The story's own ID, or its position from 1 when it has none. */
  id: string;
  /** Absent when the story has no ID of its own. */
  idSpan?: Span;
  title: string;
  description: string;
  criteria: Criterion[];
  done: boolean;
  /** The PRD itself marks the story as skipped or blocked. */
  skipped: boolean;
  priority?: number;
  dependsOn: Dependency[];
  checks: string[];
  type?: string;
  spec: string[];
  specFile?: Located;
  humanReview?: 'before' | 'after';
  notes?: string;
  /** The phase or group that it stands in. */
  section?: string;
  /** In a list with an order of its own, it waits for every lower stage. Stories of one stage may overlap. */
  stage?: number;
  /** The later stories without which it cannot pass the checks. */
  builtWith?: Story[];
  /** Present where it stands for several stories that are built in one attempt. */
  batch?: Story[];
  /** It counts as skipped, unless optional tasks are asked for. */
  isOptional?: boolean;
  /** The list says that somebody has built it, and that it waits for a review. */
  isInReview?: boolean;
  /** What it is known by when its ID is read as a part of its title, as in older journals. */
  textWithId?: (string | undefined)[];
  span: Span;
  /** The part that stands for the whole story: its heading, task line, ID or title. */
  headSpan: Span;
  source: HeadingSource | TaskSource | JsonSource;
}

export interface Fix {
  title: string;
  /** Fix All applies only fixes that cannot change what the PRD means. */
  isSafe: boolean;
  edits: TextEdit[];
  /** A file to create, as the PRD names it. */
  createsFile?: string;
}

export interface Finding {
  span: Span;
  message: string;
  /** Overrides the rule's usual severity. */
  severity?: Severity;
  fix?: Fix;
  related?: { span: Span; message: string };
  /** It marks work that is open and that no run builds. */
  isOpenWork?: boolean;
}

/** The rules whose faults only the reader can see. */
export type ReaderRule =
  | 'too-large'
  | 'encoding'
  | 'json-syntax'
  | 'yaml-syntax'
  | 'state-elsewhere'
  | 'merge-conflict'
  | 'unclosed-block'
  | 'field-type'
  | 'misspelled-field'
  | 'unknown-status'
  | 'unread-stories'
  | 'unread-work';

export interface ReaderFinding extends Finding {
  rule: ReaderRule;
}

/** A `- [ ] US-001: …` line that is outside every story heading. */
export interface ListedStory {
  id: Located;
  box: Box;
  line: Span;
}

/** Which tasks of a list the user wants. */
export interface ListChoices {
  /** One of Task Master's lists. */
  tag?: string;
  optional?: boolean;
}

export interface ReadOptions extends ListChoices {
  /** With forward slashes. Without it, the text is read as a PRD and never as a workflow's list. */
  path?: string;
}

/** What the rest of Ralph needs to know of the workflow that a task list belongs to. */
export interface WorkflowTraits {
  name: string;
  /** Files and folders to read with a task, from the list's folder. */
  companions?: readonly string[];
  /** The tool's own state, which no agent needs. */
  ownFiles?: readonly string[];
  /** Ralph may write nothing but ticks into the list. */
  takesOnlyTicks?: boolean;
  /** What stands between a task's ID and its title. */
  separator?: string;
  /** Where other documents stand in the same place: whether this one is a list. */
  isList?(prd: Prd): boolean;
}

/** What a JSON PRD says of the Markdown that it was made from. `convert/record.ts` explains it. */
export interface ConversionRecord {
  span: Span;
  /** From the JSON's folder. */
  file: string;
  facts: string[];
  stories: { ids: string[]; facts: string[] }[];
  /** Where it names the JSON's stories. */
  ids: Located[];
}

export interface Prd {
  text: string;
  format: Format;
  /** How it was read, with the tag that was taken. */
  options: ReadOptions;
  workflow?: WorkflowTraits;
  /** All of Task Master's lists in the file. */
  tags?: string[];
  dialect: Dialect;
  title?: string;
  description?: string;
  branch?: Located;
  sourceDesignDoc?: Located;
  convertedFrom?: ConversionRecord;
  checks: string[];
  stories: Story[];
  findings: ReaderFinding[];
  listedStories: ListedStory[];
  /** What the file holds instead of stories. `isNearMiss` says that stories were plainly meant. */
  instead?: { message: string; span?: Span; isNearMiss?: boolean };
  json?: { root: Node; list?: Node };
}

/** A story that is not in a file yet. */
export interface StoryDraft {
  id: string;
  title: string;
  description: string;
  criteria: string[];
  dependsOn: string[];
  priority?: number;
  type?: string;
  specFile?: string;
  checks?: string[];
  humanReview?: 'before' | 'after';
}

export function emptyPrd(text: string, format: Format): Prd {
  const dialect = format === 'markdown' ? 'checkbox-md' : format;
  return { text, format, options: {}, dialect, checks: [], stories: [], findings: [], listedStories: [] };
}

export function blankStory(span: Span, headSpan: Span, source: Story['source']): Story {
  return {
    id: '',
    idSpan: undefined,
    title: '',
    description: '',
    criteria: [],
    done: false,
    skipped: false,
    priority: undefined,
    dependsOn: [],
    checks: [],
    spec: [],
    span,
    headSpan,
    source,
  };
}

export function isPending(story: Story): boolean {
  return !story.done && !story.skipped;
}

export function countTicked({ stories }: Pick<Prd, 'stories'>): number {
  return stories.filter(({ done }) => done).length;
}

/** The stories of the file that this one stands for. */
export function storiesOfBatch(story: Story): Story[] {
  return story.batch ?? [story];
}
