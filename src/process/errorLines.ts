/** Picks the lines that name an error out of any amount of output, each with the lines around it. */
import { plainText } from '../base/terminalText';
import { shorten } from '../base/text';
import { LineSplitter } from './output';

const PASSES =
  /^\W*(?:ok|pass(?:ed)?)\b|^\s*[✓✔√]|\b(?:ok|PASSED)\W*$|\b0 (?:errors?|fail\w*)\b|\b(?:errors?|fail\w*):? 0\b/;
const SURELY =
  /\b(?:FAIL(?:ED|URE)?|ERROR|FATAL|not ok|Traceback|panic(?:ked)?)\b|[✗✕✖×●]|(?:[eE]rror|Exception)(?:\[\w+\]| [A-Z]+\d+)?:|^E {2,}|^\s*\d+:\d+\s+error\b|: [A-Z]{1,3}\d{3,4} /;
const MAYBE = /error|fail|fatal|exception|expected|assert|cannot|undefined/i;
const BEFORE = 2;
const AFTER = 6;

/** The excerpts around one kind of line. */
class Excerpts {
  text = '';
  private lastKept = 0;
  private keepsUntil = 0;

  constructor(
    private readonly pattern: RegExp,
    private readonly room: number,
  ) {}

  get isFull(): boolean {
    return this.text.length >= this.room;
  }

  /** `recent` ends in the line with this number. */
  add(number: number, recent: readonly string[]): void {
    const line = recent.at(-1) ?? '';
    if (this.isFull) return;
    if (this.pattern.test(line) && !PASSES.test(line)) this.keepsUntil = number + AFTER;
    if (number > this.keepsUntil) return;
    const gap = this.text && number - this.lastKept > recent.length ? '…\n' : '';
    this.text += `${gap}${recent.slice(this.lastKept - number).join('\n')}\n`;
    this.lastKept = number;
  }
}

export class ErrorLines {
  private readonly kinds: Excerpts[];
  private readonly lines: LineSplitter;

  constructor(room: number) {
    this.kinds = [SURELY, MAYBE].map((pattern) => new Excerpts(pattern, room));
    const recent: string[] = [];
    let number = 0;
    this.lines = new LineSplitter(64 * 1024, (line) => {
      if (recent.push(shorten(plainText(line.slice(0, 1000)), 240)) > BEFORE + 1) recent.shift();
      number++;
      for (const kind of this.kinds) kind.add(number, recent);
    });
  }

  add(text: string): void {
    if (!this.kinds[0]?.isFull) this.lines.add(text);
  }

  get text(): string {
    this.lines.endLine();
    return this.kinds.find(({ text }) => text)?.text.trimEnd() ?? '';
  }
}
