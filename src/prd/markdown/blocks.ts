import MarkdownIt from 'markdown-it';
import { LimitError, MAX_DEPTH, TOO_DEEP } from '../limits';

export interface Block {
  type: string;
  /** Its first line, and the line after its last. */
  map: [number, number] | null;
  markup: string;
  /** The number of list items and quotes around it. */
  depth: number;
}

const WANTED = new Set(['fence', 'code_block', 'html_block', 'heading_open']);
const CONTAINERS = new Set(['list_item_open', 'list_item_close', 'blockquote_open', 'blockquote_close']);

let parser: InstanceType<typeof MarkdownIt> | undefined;

function createParser(): InstanceType<typeof MarkdownIt> {
  // A list level is two tokens deep. Past its nesting limit markdown-it skips text in silence.
  const markdown = new MarkdownIt('commonmark', { maxNesting: 2 * MAX_DEPTH + 10 });
  markdown.core.ruler.enableOnly(['normalize', 'block']);
  return markdown;
}

/** The fences, indented code, HTML and headings of a text, as CommonMark finds them. */
export function blocksIn(text: string): Block[] {
  const blocks: Block[] = [];
  let depth = 0;
  for (const { type, map, markup, nesting } of (parser ??= createParser()).parse(text, {})) {
    if (CONTAINERS.has(type)) depth += nesting;
    if (depth > MAX_DEPTH) throw new LimitError(TOO_DEEP);
    if (WANTED.has(type)) blocks.push({ type, map, markup, depth });
  }
  return blocks;
}
