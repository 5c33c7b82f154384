import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from '../../base/queue';
import type { JournalEntry } from '../protocol/events';
import { RunEnd } from '../protocol/outcome';
import { type Answer, type Question, type RunHost, unanswered } from '../protocol/questions';
import type { Journal } from '../store/journal';

const STOPPED = 'Stopped. The next run carries on from here.';
const POLL_MS = 100;

/** Pause, resume, stop, holds and waits, for all of a run's workstreams at once. */
export class RunControl {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly holds = new Queue();
  private readonly cleanUps: (() => void)[];
  private isPaused = false;
  private isHeld = false;
  private resumeRequests = 0;
  private waitsUntil = 0;

  constructor(
    private readonly journal: Journal,
    private readonly host: RunHost,
  ) {
    setMaxListeners(0, this.signal);
    const stop = (): void =>
      this.end(new RunEnd('stopped', typeof host.signal.reason === 'string' ? host.signal.reason : STOPPED));
    const poll = setInterval(() => journal.sync(), POLL_MS);
    host.signal.addEventListener('abort', stop);
    if (host.signal.aborted) stop();
    this.cleanUps = [
      () => clearInterval(poll),
      () => host.signal.removeEventListener('abort', stop),
      // Later, so that every listener has seen the request before it sees the answer.
      journal.listen((event) => queueMicrotask(() => this.obey(event, stop))),
    ];
  }

  /** Ends every agent and check at once. */
  end(reason: RunEnd): void {
    this.controller.abort(reason);
  }

  /** Returns once the next piece of work may start, and says whether it had to wait for that. */
  async waitWhilePaused(): Promise<boolean> {
    this.journal.sync();
    await Promise.resolve();
    const isFree = (): boolean => !this.isPaused && !this.isHeld && Date.now() >= this.waitsUntil;
    const hasToWait = !isFree();
    await this.until(isFree);
    if (this.waitsUntil > 0) this.journal.append({ type: 'resumed' });
    this.waitsUntil = 0;
    return hasToWait;
  }

  /** Lets no attempt start before this time. It goes by the clock, so a laptop's sleep counts. */
  waitUntil(time: number, reason: string): void {
    if (time <= this.waitsUntil) return;
    this.waitsUntil = time;
    this.journal.append({ type: 'waiting', until: new Date(time).toISOString(), reason });
  }

  /**
   * Keeps all work and asks the person. Gives no answer when `isSettled` turns true first, because they
   * have decided somewhere else.
   */
  hold<Choice extends string>(
    question: Question<Choice>,
    isSettled = (): boolean => false,
  ): Promise<Answer<Choice> | undefined> {
    return this.holds.run(async () => {
      this.signal.throwIfAborted();
      if (!this.host.isAttended) throw new RunEnd('unfinished', unanswered(question));
      this.isHeld = true;
      this.journal.append({ type: 'held', message: question.message });
      const answer = await this.answerTo(question, isSettled).finally(() => (this.isHeld = false));
      this.isPaused = false;
      this.journal.append({ type: 'resumed' });
      return answer;
    });
  }

  /** A hold for something that the person has to mend before Ralph tries again. */
  async holdFor(message: string, details?: string[]): Promise<void> {
    const hint = 'All work is kept. Run Ralph again once that is mended.';
    const { choice } =
      (await this.hold({
        kind: 'held',
        message,
        details,
        choices: ['Try Again', 'Stop'],
        defaultChoice: 'Try Again',
        hint,
      })) ?? {};
    if (choice === 'Stop') throw new RunEnd('unfinished', `${message} ${hint}`);
  }

  dispose(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
  }

  private async answerTo<Choice extends string>(
    question: Question<Choice>,
    isSettled: () => boolean,
  ): Promise<Answer<Choice> | undefined> {
    for (;;) {
      const asking = new AbortController();
      const resumeRequests = this.resumeRequests;
      const given: { answer?: Answer<Choice> } = {};
      // A question that is dismissed leaves the run held.
      this.host.ask(question, asking.signal).then(
        (answer) => (given.answer = answer),
        () => undefined,
      );
      try {
        await this.until(
          () => given.answer !== undefined || isSettled() || this.resumeRequests > resumeRequests,
        );
      } finally {
        asking.abort();
      }
      if (given.answer !== undefined || isSettled()) return given.answer;
      if (question.defaultChoice) return { choice: question.defaultChoice };
    }
  }

  private async until(isReady: () => boolean): Promise<void> {
    while (!this.signal.aborted && !isReady()) await sleep(POLL_MS / 2);
    this.signal.throwIfAborted();
  }

  private obey(event: JournalEntry, stop: () => void): void {
    if (event.type !== 'requested') return;
    if (event.action === 'stop') return stop();
    if (event.action === 'pause') {
      if (!this.isPaused) this.journal.append({ type: 'paused' });
      this.isPaused = true;
      return;
    }
    this.resumeRequests++;
    if (!this.isHeld && (this.isPaused || this.waitsUntil > 0)) this.journal.append({ type: 'resumed' });
    this.isPaused = false;
    this.waitsUntil = 0;
  }
}
