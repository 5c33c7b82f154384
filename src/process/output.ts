/** Ways to read a stream of any length in bounded memory. */

/** The last characters of a stream. */
export class Tail {
  private kept = '';

  constructor(private readonly length: number) {}

  add(text: string): void {
    this.kept += text;
    if (this.kept.length > 2 * this.length) this.kept = this.text;
  }

  get text(): string {
    return this.kept.slice(-this.length);
  }
}

/** Hands over whole lines. One that outgrows `longest` is dropped. */
export class LineSplitter {
  private pending = '';
  private isOverflowing = false;

  constructor(
    private readonly longest: number,
    private readonly onLine: (line: string) => void,
  ) {}

  add(text: string): void {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) this.endLine();
      this.isOverflowing ||= this.pending.length + piece.length > this.longest;
      this.pending = this.isOverflowing ? '' : this.pending + piece;
    }
  }

  /** Ends the current line, as at the end of the stream. */
  endLine(): void {
    if (this.pending) this.onLine(this.pending);
    this.pending = '';
    this.isOverflowing = false;
  }
}
