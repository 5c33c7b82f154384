import { oneLine } from '../../../base/text';
import type { Review } from '../../protocol/values';
import type { AgentLog, Transcript } from '../../store/transcript';
import { withoutVerdict } from './verdict';

const MOST_HELD = 64 * 1024;
const MAY_START_VERDICT = /^[ \t]*[{`]/m;

/** A reviewer's part of a transcript, in which its verdict stands as lines and not as JSON. */
export class ReviewLog implements AgentLog {
  /** From the line on which the verdict may have begun. */
  private held = '';

  constructor(private readonly log: Transcript) {}

  readonly write = (text: string): void => {
    const start = this.held ? 0 : text.search(MAY_START_VERDICT);
    this.log.write(start < 0 ? text : text.slice(0, start));
    if (start >= 0) this.held += text.slice(start);
    // A tool call comes in colour, and shows that the reviewer has not finished.
    if (text.startsWith('\x1b') || this.held.length > MOST_HELD) this.release();
  };

  line(text: string): void {
    this.release();
    this.log.line(text);
  }

  /** A verdict that could not be read stays as it was written. */
  end(review: Review | undefined): void {
    if (review) this.held = withoutVerdict(this.held);
    this.release();
    for (const { criterion, met, evidence } of review?.criteria ?? [])
      this.log.line(oneLine(`${met ? '✓' : '✗'} ${criterion}${evidence && ` — ${evidence}`}`));
    if (review?.feedback) this.log.write(`${review.feedback}\n`);
    if (review?.approved) this.log.line('✓ The reviewer approves');
  }

  private release(): void {
    this.log.write(this.held);
    this.held = '';
  }
}
