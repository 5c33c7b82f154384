/** Lets one holder in at a time, in the order in which they asked. */
export class Mutex {
  private last: Promise<unknown> = Promise.resolve();

  /** Resolves to the function that lets the next one in. */
  acquire(): Promise<() => void> {
    return new Promise((enter) => {
      this.last = this.last.then(() => new Promise<void>(enter));
    });
  }

  async run<T>(task: () => Promise<T>): Promise<T> {
    const release = await this.acquire();
    try {
      return await task();
    } finally {
      release();
    }
  }
}
