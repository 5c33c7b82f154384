/** Ends an agent that has said all it will, or that the user has stopped. */
export class KillTimer {
  private readonly controller = new AbortController();
  private timer?: NodeJS.Timeout;
  private readonly now = (): void => this.controller.abort();
  readonly signal = this.controller.signal;

  constructor(private readonly stop: AbortSignal) {
    if (stop.aborted) this.now();
    stop.addEventListener('abort', this.now);
  }

  after(milliseconds: number | undefined): void {
    clearTimeout(this.timer);
    if (milliseconds !== undefined) this.timer = setTimeout(this.now, milliseconds);
  }

  dispose(): void {
    this.after(undefined);
    this.stop.removeEventListener('abort', this.now);
  }
}
