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

export type Format = 'markdown' | 'json';
export type Dialect = 'checkbox-md' | 'criteria-md' | 'checklist-md' | 'json';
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
}

/** The rules whose faults only the reader can see. */
export type ReaderRule =
  | 'too-large'
  | 'json-syntax'
  | 'merge-conflict'
  | 'unclosed-block'
  | 'field-type'
  | 'misspelled-field'
  | 'unknown-status'
  | 'unread-stories';

export interface ReaderFinding extends Finding {
  rule: ReaderRule;
}

/** A `- [ ] US-001: …` line that is outside every story heading. */
export interface ListedStory {
  id: Located;
  box: Box;
  line: Span;
}

export interface Prd {
  text: string;
  dialect: Dialect;
  title?: string;
  description?: string;
  branch?: Located;
  sourceDesignDoc?: Located;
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

export function emptyPrd(text: string, dialect: Dialect): Prd {
  return { text, dialect, checks: [], stories: [], findings: [], listedStories: [] };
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
