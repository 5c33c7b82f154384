import ansiEscapes from 'ansi-escapes';
import { paint } from '../base/terminalText';
import { shorten } from '../base/text';
import { Feed } from '../engine/present/feed';
import { runStatus } from '../engine/present/runStatus';
import type { Journal } from '../engine/store/journal';
import { write } from './output';

const ERASE_LINE = `\r${ansiEscapes.eraseEndLine}`;
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

export const COMPLETE = '<promise>COMPLETE</promise>';

/** Shows a run: as JSON events, as plain lines in a pipe, or with a live progress line on a terminal. */
export class RunDisplay {
  private stopFollowing?: () => void;
  private journal?: Journal;
  private timer?: NodeJS.Timeout;
  private isAsking = false;

  constructor(private readonly isJson = false) {}

  readonly follow = (journal: Journal): void => {
    if (this.isJson) {
      this.stopFollowing = journal.listen((event) => process.stdout.write(`${JSON.stringify(event)}\n`));
      return;
    }
    const feed = new Feed(journal, (lines, prd) =>
      this.show(
        lines,
        journal.state.run?.end || journal.state.run?.start.prds.length === 1 ? undefined : prd,
      ),
    );
    this.stopFollowing = () => feed.dispose();
    if (!process.stdout.isTTY) return;
    this.journal = journal;
    this.timer = setInterval(() => this.drawProgress(), 500);
  };

  readonly aside = async <T>(asking: () => Promise<T>): Promise<T> => {
    this.eraseProgress();
    this.isAsking = true;
    return asking().finally(() => (this.isAsking = false));
  };

  close(): void {
    this.stopFollowing?.();
    clearInterval(this.timer);
    this.eraseProgress();
    this.journal = undefined;
  }

  private show(lines: string, prd: string | undefined): void {
    this.eraseProgress();
    // Scripts look for this marker, and only Ralph may say that the whole PRD is done.
    const text = lines.replaceAll(COMPLETE, 'COMPLETE');
    write(prd ? text.replace(/^(?=.)/gm, () => paint('dim', `[${prd}] `)) : text);
    this.drawProgress();
  }

  private drawProgress(): void {
    const state = this.journal?.state;
    const status = state && !state.run?.end && !this.isAsking ? runStatus(state, true) : undefined;
    if (!status) return;
    // With wrapping off, wide characters cannot push the line onto a second row that nothing would erase.
    process.stdout.write(ERASE_LINE + WRAP_OFF);
    write(paint('bold', shorten(status.line, process.stdout.columns || 80)));
    process.stdout.write(WRAP_ON);
  }

  private eraseProgress(): void {
    if (this.journal && !this.isAsking) process.stdout.write(ERASE_LINE);
  }
}
