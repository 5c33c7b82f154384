import ansiEscapes from 'ansi-escapes';
import { paint } from '../base/terminalText';
import { shorten } from '../base/text';
import type { Disposable, RalphProject } from '../engine';
import type { PrdView } from '../engine/present';
import { runStatus } from '../engine/present';
import { hintsFor } from './hints';
import { write } from './output';

const ERASE_LINE = `\r${ansiEscapes.eraseEndLine}`;
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

export const COMPLETE = '<promise>COMPLETE</promise>';

/** Shows a run: as JSON events, as plain lines in a pipe, or with a live progress line on a terminal. */
export class RunDisplay {
  private readonly following: Disposable;
  private readonly timer?: NodeJS.Timeout;
  private readonly watching: Disposable;
  /** Reading the PRDs for every line would be slow. */
  private views?: PrdView[];
  private hasProgressLine = false;
  private isAsking = false;

  constructor(
    private readonly ralph: RalphProject,
    isJson = false,
    private readonly showsOthers = false,
  ) {
    this.watching = ralph.watch(({ type }) => {
      if (['runStarted', 'progress', 'storyDone'].includes(type)) this.views = undefined;
    });
    // The journal also has the events of other processes, which have terminals of their own.
    this.following = isJson
      ? ralph.watch((event) => this.isShown && process.stdout.write(`${JSON.stringify(event)}\n`))
      : ralph.follow((lines, prd) => this.isShown && this.show(lines, prd), hintsFor);
    if (!isJson && process.stdout.isTTY) this.timer = setInterval(() => this.drawProgress(), 500);
  }

  /** Takes the progress line away while the user is asked something. */
  async aside(asking: () => Promise<void>): Promise<void> {
    this.eraseProgress();
    this.isAsking = true;
    await asking().finally(() => (this.isAsking = false));
  }

  close(): void {
    this.following.dispose();
    this.watching.dispose();
    clearInterval(this.timer);
    this.eraseProgress();
  }

  private get isShown(): boolean {
    return this.showsOthers || this.ralph.isWorking;
  }

  private show(lines: string, prd: string | undefined): void {
    const { run } = this.ralph.state;
    const isOneOfSeveral = prd && run && !run.end && run.start.prds.length > 1;
    this.eraseProgress();
    // Scripts look for this marker, and only Ralph may say that the whole PRD is done.
    const text = lines.replaceAll(COMPLETE, 'COMPLETE');
    write(isOneOfSeveral ? text.replace(/^(?=.)/gm, () => paint('dim', `[${prd}] `)) : text);
    this.drawProgress();
  }

  private drawProgress(): void {
    const status =
      this.timer &&
      this.isShown &&
      !this.ralph.state.run?.end &&
      !this.isAsking &&
      runStatus(this.ralph, (this.views ??= this.ralph.viewsOfRun()));
    if (!status) return;
    // With wrapping off, wide characters cannot push the line onto a second row that nothing would erase.
    process.stdout.write(ERASE_LINE + WRAP_OFF);
    write(paint('bold', shorten(status.line, process.stdout.columns || 80)));
    process.stdout.write(WRAP_ON);
    this.hasProgressLine = true;
  }

  private eraseProgress(): void {
    if (this.hasProgressLine) process.stdout.write(ERASE_LINE);
    this.hasProgressLine = false;
  }
}
