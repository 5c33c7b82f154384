/** Turns an agent's stream into readable text, and remembers how it ended. */
import { colours, paint } from '../base/terminalText';
import { oneLine, shorten } from '../base/text';
import { Tail } from '../process/output';
import type { Report, Usage } from './adapter';
import type { AgentRequest } from './call';
import type { AgentError } from './errors';

const SHOWN_OUTPUT_LINES = 6;
const MOST_DENIALS = 50;
const DETAIL_KEYS = [
  'command',
  'cmd',
  'file_path',
  'filePath',
  'path',
  'pattern',
  'url',
  'query',
  'description',
];

function detailOf(input: unknown, longest: number): string {
  const fields = (typeof input === 'object' ? input : { command: input }) as Record<string, unknown> | null;
  const detail = DETAIL_KEYS.map((key) => fields?.[key]).find((value) => typeof value === 'string');
  return shorten(oneLine(detail?.slice(0, 1000) ?? ''), longest);
}

export class Session implements Report {
  usage: Usage = {};
  /** Set once the CLI has given its final result, or Ralph has stopped waiting for one. */
  ending?: { error?: AgentError };
  /** The error behind the latest retry, until the agent gets on again. */
  retryError?: AgentError;
  /** The agent's own words, without tool output. */
  readonly finalText = new Tail(256 * 1024);
  readonly denials = new Set<string>();
  hasUsedTools = false;
  /** Completes "Its turn was cut short …", if the turn were to end now. */
  unfinished?: string;
  private isMidLine = false;

  constructor(
    private readonly output: Pick<AgentRequest, 'write' | 'onTool'>,
    private readonly onEnding: (isFatal: boolean) => void,
  ) {}

  say(text: string): void {
    this.endLine();
    this.sayMore(text);
    this.endLine();
  }

  sayMore(text: string): void {
    if (text === '') return;
    this.retryError = undefined;
    if (text.trim()) this.unfinished = undefined;
    this.finalText.add(text);
    this.output.write(text);
    this.isMidLine = !text.endsWith('\n');
  }

  tool(name: string, input: unknown): void {
    this.retryError = undefined;
    this.hasUsedTools = true;
    this.cutShort('straight after a tool call');
    this.endLine();
    const line = `${paint('cyan', `● ${name}`)} ${detailOf(input, 200)}`;
    this.output.write(`${line}\n`);
    this.output.onTool?.(line);
  }

  sayOnce(text: string): void {
    if (!this.finalText.text.includes(text.trim().slice(-1000))) this.say(text);
  }

  cutShort(how: string): void {
    this.unfinished = how;
  }

  denied(name: string, input?: unknown): void {
    const detail = detailOf(input, 80);
    const call = `${shorten(oneLine(name), 80)}${detail && ` (${detail})`}`;
    if (this.denials.size < MOST_DENIALS) this.denials.add(call);
    this.endLine();
    this.output.write(`${paint('yellow', `Denied: ${call}`)}\n`);
  }

  toolOutput(text: string | undefined): void {
    const lines = text?.trim() ? text.trimEnd().split('\n') : [];
    for (const line of lines.slice(0, SHOWN_OUTPUT_LINES)) this.note(`  ${shorten(line, 200)}`);
    if (lines.length > SHOWN_OUTPUT_LINES) this.note(`  … ${lines.length - SHOWN_OUTPUT_LINES} more lines`);
  }

  note(text: string): void {
    this.endLine();
    this.output.write(`${colours.dim(text)}\n`);
  }

  finish(error?: AgentError): void {
    this.ending = { error };
    this.onEnding(false);
  }

  retrying(error: AgentError): void {
    if (error.message !== this.retryError?.message) this.note(error.message);
    this.retryError = error;
    const isFatal =
      ['login', 'billing', 'model'].includes(error.class) || (error.resetsAt ?? 0) > Date.now() + 60_000;
    if (isFatal) this.giveUp(error);
  }

  giveUp(error: AgentError): void {
    this.ending = { error };
    this.onEnding(true);
  }

  endLine(): void {
    if (this.isMidLine) this.sayMore('\n');
  }
}
