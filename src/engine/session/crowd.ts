import { Mutex } from '../../base/mutex';

/** Checks that run side by side may want the same port or database. */
export class Crowd {
  private readonly running = new Set<{ hadCompany: boolean; ended: Promise<unknown> }>();
  private readonly entrance = new Mutex();

  /** Runs a task beside the others. If it fails and was not alone, it runs again once it is. */
  async run<T>(task: () => Promise<T>, hasFailed: (result: T) => boolean, onAgain?: () => void): Promise<T> {
    (await this.entrance.acquire())();
    const ended = task();
    const own = { hadCompany: false, ended };
    this.running.add(own);
    if (this.running.size > 1) for (const each of this.running) each.hadCompany = true;
    const result = await ended.finally(() => this.running.delete(own));
    if (!own.hadCompany || !hasFailed(result)) return result;
    return this.entrance.run(async () => {
      // One that has just been let in is about to start.
      await Promise.resolve();
      await Promise.allSettled(Array.from(this.running, (each) => each.ended));
      onAgain?.();
      return task();
    });
  }
}
