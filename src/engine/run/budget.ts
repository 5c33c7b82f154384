import { count } from '../../base/text';
import type { Settings } from '../../workspace/settings';
import { RunEnd } from '../protocol/outcome';
import type { JournalView } from '../protocol/state';

/** What a run may spend, over all of its PRDs. */
export class Budget {
  private readonly started = Date.now();
  private attempts = 0;
  private cap = 0;

  constructor(
    private readonly settings: Pick<Settings, 'maxAttempts' | 'maxIterations' | 'maxCostUsd' | 'maxMinutes'>,
    private readonly journal: Pick<JournalView, 'state'>,
  ) {}

  /** Called for the stories pending at the start, and then only for what the user adds. */
  allowStories(amount: number): void {
    this.cap += amount * this.settings.maxAttempts;
  }

  get costLeft(): number | undefined {
    const { maxCostUsd } = this.settings;
    return maxCostUsd && maxCostUsd - (this.journal.state.run?.usage.costUsd ?? 0);
  }

  get deadline(): number {
    return this.started + (this.settings.maxMinutes ?? Infinity) * 60_000;
  }

  /** Ends the run if its money or its time is gone. */
  assertLeft(): void {
    const { maxCostUsd = 0, maxMinutes = 0 } = this.settings;
    if ((this.costLeft ?? 1) <= 0) throw limitReached(`$${maxCostUsd}`);
    if (Date.now() >= this.deadline) throw limitReached(count(maxMinutes, 'minute'));
  }

  get hasAttemptLeft(): boolean {
    return this.attempts < this.limit && (this.costLeft ?? 1) > 0 && Date.now() < this.deadline;
  }

  /** Ends the run if it may start no further attempt. */
  assertAttemptLeft(): void {
    if (this.attempts >= this.limit) throw limitReached(count(this.limit, 'attempt'));
    this.assertLeft();
  }

  private get limit(): number {
    const retried = (this.journal.state.run?.retries ?? 0) * this.settings.maxAttempts;
    return this.settings.maxIterations ?? this.cap + retried;
  }

  /** Raises the default cap by one. Has no effect where `maxIterations` is set. */
  refundAttempt(): void {
    this.cap++;
  }

  spendAttempt(): void {
    this.assertAttemptLeft();
    this.attempts++;
  }
}

export function limitReached(limit: string): RunEnd {
  return new RunEnd(
    'unfinished',
    `This run has reached its limit of ${limit}. The next run continues from here.`,
    { code: 'limit-reached' },
  );
}
