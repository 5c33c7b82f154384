/** A run as lines for a terminal: its events, and between them whatever its transcripts gain. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { forReading } from '../../agents/verdict';
import { colouredText, colours, paint, plainText } from '../../base/terminalText';
import { readRange } from '../../workspace/files';
import type { JournalEntry } from '../protocol/events';
import type { Journal } from '../store/journal';
import { QUIET_MARK, SUMMARY_MARK } from '../store/readTranscript';
import { describeEvent, type Hints } from './describe';

/** More than this between two looks is more than anyone can read, and would stall a terminal. */
const MOST_PER_LOOK = 24 * 1024;
const LONGEST_LINE = 4000;
const LOOK_MS = 100;

interface Followed {
  prd: string;
  label: string;
  offset: number;
  decoder: StringDecoder;
  partial: string;
  /** The last line was for the transcript alone. */
  isQuiet?: boolean;
}

export class Feed {
  private readonly followed = new Map<string, Followed>();
  private readonly unlisten: () => void;
  private timer?: NodeJS.Timeout;

  /** `show` gets whole lines, with colours and no other control sequence, and the PRD that they are about. */
  constructor(
    private readonly journal: Journal,
    private readonly show: (lines: string, prd?: string) => void,
    private readonly hints: Hints = () => [],
  ) {
    this.unlisten = journal.listen((event) => this.onEvent(event));
    // Attempts may be under way already.
    if (journal.isLive)
      for (const attempt of journal.state.run?.running.values() ?? []) this.onEvent(attempt);
  }

  dispose(): void {
    this.unlisten();
    clearInterval(this.timer);
  }

  private onEvent(event: JournalEntry): void {
    this.look();
    if (event.type === 'attemptEnded' || event.type === 'stepEnded') this.unfollow(event.log);
    if (event.type === 'runEnded' || event.type === 'runStarted')
      for (const log of this.followed.keys()) this.unfollow(log);
    const line = describeEvent(event, this.journal.state, this.hints);
    if (line) this.show(`${line}\n`, 'prd' in event ? event.prd : undefined);
    if (event.type === 'attemptStarted' || event.type === 'stepStarted') {
      const label = event.type === 'attemptStarted' ? plainText(event.story) : '';
      this.followed.set(event.log, {
        prd: event.prd,
        label,
        offset: 0,
        decoder: new StringDecoder(),
        partial: '',
      });
      this.timer ??= setInterval(() => this.look(), LOOK_MS);
    }
  }

  private unfollow(log: string): void {
    const followed = this.followed.get(log);
    if (followed?.partial) this.showLines(followed, [followed.partial]);
    this.followed.delete(log);
    if (this.followed.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private look(): void {
    for (const [log, followed] of this.followed) {
      const path = join(this.journal.dir, log);
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size <= followed.offset) continue;
      const isFlood = size - followed.offset > MOST_PER_LOOK;
      const start = isFlood ? size - LONGEST_LINE / 2 : followed.offset;
      const text = followed.decoder.write(readRange(path, start, size));
      // Whether the line that a flood was cut in is quiet cannot be told, so the lines around it decide.
      const isQuiet = text.includes(QUIET_MARK) || followed.isQuiet === true;
      const gap = paint('dim', `… ${Math.round((start - followed.offset) / 1024)} KB more in the transcript`);
      const before = isFlood
        ? `${followed.partial && `${followed.partial}\n`}${isQuiet ? QUIET_MARK : `${gap}\n`}`
        : followed.partial;
      const lines = (before + text).split('\n');
      followed.offset = size;
      const rest = lines.pop() ?? '';
      const isTooLong = rest.length > LONGEST_LINE;
      followed.isQuiet = (rest || lines.at(-1))?.startsWith(QUIET_MARK);
      followed.partial = !isTooLong ? rest : followed.isQuiet ? QUIET_MARK : '';
      this.showLines(followed, isTooLong ? [...lines, rest] : lines);
    }
  }

  private showLines({ prd, label }: Followed, lines: string[]): void {
    const isCrowded = [...this.followed.values()].filter((other) => other.prd === prd).length > 1;
    const lead = isCrowded ? paint('dim', `${label} │ `) : '  ';
    // A progress meter redraws its line after each carriage return; only the last drawing matters.
    const shown = lines
      .filter((line) => !line.startsWith(QUIET_MARK))
      .map((line) => line.replace(SUMMARY_MARK, ''))
      .flatMap((line) => forReading(colouredText(line.replace(/\r$/, '').split('\r').at(-1) ?? '')) ?? []);
    if (shown.length > 0)
      this.show(
        shown.map((line) => `${lead}${line === plainText(line) ? line : colours.reset(line)}\n`).join(''),
        prd,
      );
  }
}
