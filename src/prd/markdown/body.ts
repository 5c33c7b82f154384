/** Reads what stands under a story's heading or task line: labelled fields, criteria and text. */
import { blankStory, type Criterion, type Located, type ReaderFinding, type Story } from '../model';
import { commandsIn, readField } from './fields';
import { labelMeaning, type LabelMeaning } from './labels';
import type { Line } from './lines';
import { type Item, located, readHeading, readItem, readLabel, textFrom } from './syntax';

// As in `Acceptance Criteria: (draft)`.
const ONLY_A_REMARK = /^(?:\([^()]*\)|<!--.*-->)?$/;

interface Label {
  meaning?: LabelMeaning;
  value: Located;
}

/** What the bullets that follow belong to. */
type Part = LabelMeaning | 'start' | 'other';

interface ParsedLine {
  line: Line;
  item?: Item;
  label?: Label;
  starts?: Part;
}

const LIST_FIELDS = ['checks', 'dependsOn', 'looseDependsOn'] as const;
const RULE_LINE = /^\s*(?:-{3,}|\*{3,}|_{3,})\s*$/;

export function readBody(story: Story, lines: Line[], findings: ReaderFinding[]): void {
  const parsed = lines.map(parseLine);
  const reader = new BodyReader(story, findings, hasCriteriaLabel(parsed));
  for (const each of parsed) reader.read(each);
  story.description = reader.description
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** What a line under a story is. A number is the criterion that it belongs to. */
export type LineRole = number | 'criteria-label' | 'checks' | 'other';

export function rolesOf(story: Story, lines: Line[]): LineRole[] {
  const parsed = lines.map(parseLine);
  const copy = blankStory(story.span, story.headSpan, { ...story.source });
  const reader = new BodyReader(copy, [], hasCriteriaLabel(parsed));
  const criteriaSize = (): number =>
    copy.criteria.length + copy.criteria.map(({ text }) => text).join('').length;
  return parsed.map((each) => {
    const [size, checks] = [criteriaSize(), copy.checks.length];
    reader.read(each);
    if (criteriaSize() > size) return copy.criteria.length - 1;
    if (each.starts === 'criteria') return 'criteria-label';
    const isCheckList = reader.part === 'checks' && (each.starts ?? each.line.kind === 'code');
    return copy.checks.length > checks || isCheckList ? 'checks' : 'other';
  });
}

function hasCriteriaLabel(parsed: readonly ParsedLine[]): boolean {
  return parsed.some(({ line, starts }) => line.kind === 'text' && starts === 'criteria');
}

/** Each `take` method says whether the line was of its kind. */
class BodyReader {
  readonly description: string[] = [];
  part: Part = 'start';
  /** The criterion that a line with more indentation continues. */
  private open: { criterion: Criterion; indent: number } | undefined;

  constructor(
    private readonly story: Story,
    private readonly findings: ReaderFinding[],
    private readonly hasCriteriaLabel: boolean,
  ) {}

  read(parsed: ParsedLine): void {
    const { line } = parsed;
    if (line.kind === 'hidden') return;
    if (line.kind === 'code' && this.part === 'checks') this.story.checks.push(...commandsIn(line));
    else if (line.kind === 'code' || line.text.trim() === '') this.description.push(line.text);
    else this.readText(parsed);
  }

  private readText({ line, item, label, starts }: ParsedLine): void {
    const text = located(textFrom(line, item?.textStart ?? line.start), item?.textStart ?? line.start);
    const isTaken =
      this.takeField(label, item) ||
      this.takePartStart(line, label, starts) ||
      this.takeFieldItem(line, text, item) ||
      this.takeContinuation(line, text, item) ||
      this.takeCriterion(text, item);
    if (isTaken) return;
    this.open = undefined;
    if (!RULE_LINE.test(line.text)) this.description.push(line.text);
  }

  private takeField(label: Label | undefined, item: Item | undefined): boolean {
    if (!label?.meaning) return false;
    // Among labelled criteria, "- Status: shown in the header" is one of them.
    if (item && this.part === 'criteria' && label.meaning !== 'dependsOn') return false;
    if (!readField(this.story, label.meaning, label.value, this.findings)) return false;
    this.open = undefined;
    if (!item && this.listField()) this.part = 'start';
    return true;
  }

  private takePartStart(line: Line, label: Label | undefined, part: Part | undefined): boolean {
    if (!part) return false;
    this.part = part;
    this.open = undefined;
    if (label?.meaning === 'description') this.description.push(label.value.value);
    else if (label?.meaning === 'criteria' && !ONLY_A_REMARK.test(label.value.value)) {
      this.story.criteria.push({ text: label.value.value, span: label.value.span });
    } else if (part === 'other') this.description.push(line.text);
    return true;
  }

  private takeFieldItem(line: Line, text: Located, item: Item | undefined): boolean {
    const field = this.listField();
    if (!field || !item || item.box) return false;
    if (!readField(this.story, field, text, this.findings)) this.description.push(line.text);
    return true;
  }

  private takeContinuation(line: Line, text: Located, item: Item | undefined): boolean {
    const indent = item?.indent ?? line.text.search(/\S/);
    if (!this.open || item?.box || indent <= this.open.indent) return false;
    const { criterion } = this.open;
    criterion.text += (item && !criterion.text.endsWith(':') ? '; ' : ' ') + text.value;
    return true;
  }

  private takeCriterion({ value, span }: Located, item: Item | undefined): boolean {
    const takesPlainBullets = this.part === 'criteria' || (!this.hasCriteriaLabel && this.part !== 'other');
    if (!item || !(item.box ?? takesPlainBullets)) return false;
    this.open = { criterion: { text: value, span, box: item.box }, indent: item.indent };
    this.story.criteria.push(this.open.criterion);
    return true;
  }

  /** The field whose values are being listed as bullets. */
  private listField(): LabelMeaning | undefined {
    return LIST_FIELDS.find((field) => field === this.part);
  }
}

function parseLine(line: Line): ParsedLine {
  if (line.text === '' || line.kind === 'code' || line.kind === 'hidden') return { line };
  const item = readItem(line);
  const label = labelOf(line, item);
  return { line, item, label, starts: partStartedBy(line, item, label) };
}

function labelOf(line: Line, item: Item | undefined): Label | undefined {
  const label = item?.box ? undefined : readLabel(line, item?.textStart ?? line.start);
  return label && { meaning: labelMeaning(label.name), value: label.value };
}

/** A sub-heading or a label starts a part. Words before a colon count as a label only if we know them. */
function partStartedBy(line: Line, item: Item | undefined, label: Label | undefined): Part | undefined {
  const heading = item ? undefined : readHeading(line);
  if (heading) return labelMeaning(textFrom(line, heading.textStart)) ?? 'other';
  if (!label) return undefined;
  const { meaning } = label;
  const isEmpty = label.value.value === '';
  if (item) return isEmpty && meaning === 'criteria' ? meaning : undefined;
  if (meaning && (isEmpty || meaning === 'criteria' || meaning === 'description')) return meaning;
  return /^(?:\*\*|__)/.test(line.text) ? 'other' : undefined;
}
