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

type Parser = InstanceType<typeof MarkdownIt>;
type Token = ReturnType<Parser['parse']>[number];

const WANTED = new Set(['fence', 'code_block', 'html_block', 'heading_open']);
const CONTAINERS = new Set(['list_item_open', 'list_item_close', 'blockquote_open', 'blockquote_close']);

let parser: Parser | undefined;

function createParser(): Parser {
  // A list level is two tokens deep. Past its nesting limit markdown-it skips text in silence.
  const markdown = new MarkdownIt('commonmark', { maxNesting: 2 * MAX_DEPTH + 10 });
  markdown.core.ruler.enableOnly(['normalize', 'block']);
  // Making and keeping a full token for every list item and paragraph would double the time of a read.
  markdown.block.State = class extends markdown.block.State {
    private depth = 0;

    override push(type: string, _tag: string, nesting: -1 | 0 | 1): Token {
      this.level += nesting;
      if (CONTAINERS.has(type)) this.depth += nesting;
      if (this.depth > MAX_DEPTH) throw new LimitError(TOO_DEEP);
      const block: Block = { type, map: null, markup: '', depth: this.depth };
      if (WANTED.has(type)) this.tokens.push(block as unknown as Token);
      return block as unknown as Token;
    }
  };

  return markdown;
}

/** The fences, indented code, HTML and headings of a text, as CommonMark finds them. */
export function blocksIn(text: string): Block[] {
  return (parser ??= createParser()).parse(text, {}) as unknown as Block[];
}
