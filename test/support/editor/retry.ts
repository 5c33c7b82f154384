import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats a step until it no longer throws. The benchmark drives the editor too, without a test runner. */
export async function retry(step: () => unknown, timeoutMs: number): Promise<void> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(50)) {
    try {
      return void (await step());
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
