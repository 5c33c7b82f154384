import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from '../../base/mutex';
import type { JournalEntry } from '../protocol/events';
import { RunEnd } from '../protocol/outcome';
import { type Question, unanswered } from '../protocol/questions';
import type { RunClient } from '../protocol/requests';
import type { Journal } from '../store/journal';
import { postQuestion } from './ask';

const STOPPED = 'Stopped. The next run continues from here.';
const POLL_MS = 100;

/** Pause, resume, stop, holds and waits, for all of a run's PRDs at once. */
export class RunControl {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly holds = new Mutex();
  private readonly cleanUps: (() => void)[];
  private isPaused = false;
  private isHeld = false;
  private resumeRequests = 0;
  private waitsUntil = 0;
  private queued?: { promise: Promise<void>; resolve: () => void };

  constructor(
    private readonly journal: Journal,
    private readonly client: RunClient,
  ) {
    setMaxListeners(0, this.signal);
    const stop = (): void => {
      // A client that gives a code has its own words for why it stopped the run.
      const reason: unknown = client.signal.reason;
      this.end(
        reason instanceof RunEnd && reason.problems.length > 0 ? reason : new RunEnd('stopped', STOPPED),
      );
    };
    const poll = setInterval(() => journal.sync(), POLL_MS);
    client.signal.addEventListener('abort', stop);
    if (client.signal.aborted) stop();
    this.cleanUps = [
      () => clearInterval(poll),
      () => client.signal.removeEventListener('abort', stop),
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

  /** Waits without a word. Resume ends the wait. */
  async idle(milliseconds: number): Promise<void> {
    const [end, { resumeRequests }] = [Date.now() + milliseconds, this];
    await this.until(() => Date.now() >= end || this.resumeRequests > resumeRequests);
    await this.waitWhilePaused();
  }

  /** Lets no attempt start before this time. It goes by the clock, so a laptop's sleep counts. */
  waitUntil(time: number, reason: string): void {
    if (time <= this.waitsUntil) return;
    this.waitsUntil = time;
    this.journal.append({ type: 'waiting', until: new Date(time).toISOString(), reason });
  }

  /** Resolves when the user next queues a story. */
  nextQueued(): Promise<void> {
    if (!this.queued) {
      let resolve = (): void => undefined;
      const promise = new Promise<void>((done) => (resolve = done));
      this.queued = { promise, resolve };
    }
    return this.queued.promise;
  }

  /**
   * Keeps all work, starts no attempt and asks the user. Gives no choice when `isSettled` turns true first,
   * because they have decided somewhere else.
   */
  hold<ChoiceId extends string>(
    question: Question<ChoiceId>,
    isSettled = (): boolean => false,
  ): Promise<ChoiceId | undefined> {
    return this.holds.run(async () => {
      this.signal.throwIfAborted();
      if (!this.client.canAsk(question)) {
        const { message, problems } = unanswered(question);
        throw new RunEnd('unfinished', message, ...problems);
      }
      this.isHeld = true;
      this.journal.append({ type: 'held', message: question.message });
      const choice = await this.askUntilAnswered(question, isSettled).finally(() => (this.isHeld = false));
      this.isPaused = false;
      this.journal.append({ type: 'resumed' });
      return choice;
    });
  }

  /** A hold for something that the user has to fix before Ralph tries again. */
  async holdFor(message: string, details?: string[]): Promise<void> {
    const hint = 'All work is kept. Run Ralph again once that is fixed.';
    const choice = await this.hold({
      problem: { code: 'blocked' },
      message,
      details,
      choices: [
        { id: 'retry', label: 'Try Again' },
        { id: 'stop', label: 'Stop' },
      ],
      defaultChoice: 'retry',
      hint,
    });
    if (choice === 'stop') throw new RunEnd('unfinished', `${message} ${hint}`);
  }

  dispose(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
  }

  /** Resume takes the default choice. Where there is none, it has the question asked again. */
  private async askUntilAnswered<ChoiceId extends string>(
    question: Question<ChoiceId>,
    isSettled: () => boolean,
  ): Promise<ChoiceId | undefined> {
    const { journal, client, signal } = this;
    for (;;) {
      const { resumeRequests } = this;
      const isMoot = (): boolean => isSettled() || this.resumeRequests > resumeRequests;
      const answer = await postQuestion({ journal, client, signal }, question, { holdsRun: true, isMoot });
      if (answer?.choice) return answer.choice;
      await this.until(isMoot);
      if (isSettled()) return undefined;
      if (question.defaultChoice) return question.defaultChoice as ChoiceId;
    }
  }

  private async until(isReady: () => boolean): Promise<void> {
    while (!this.signal.aborted && !isReady()) await sleep(POLL_MS / 2);
    this.signal.throwIfAborted();
  }

  private obey(event: JournalEntry, stop: () => void): void {
    if (event.type === 'storyQueued') {
      this.queued?.resolve();
      this.queued = undefined;
    }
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
