const TICK_MS = 100;
const LONGEST_TICK_MS = 1000;

/** Counts time only while the machine is awake, so that a laptop's sleep is no timeout. */
export class Stopwatch {
  seconds = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(onTick: () => void) {
    let last = Date.now();
    this.timer = setInterval(() => {
      const now = Date.now();
      this.seconds += Math.max(0, Math.min(now - last, LONGEST_TICK_MS)) / 1000;
      last = now;
      onTick();
    }, TICK_MS);
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
