export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Each contender's median time in milliseconds. They take turns, so that a busy moment hits all alike. */
export async function sideBySide(rounds: number, ...contenders: (() => unknown)[]): Promise<number[]> {
  const times = contenders.map((): number[] => []);
  // The first round only warms up.
  for (let round = 0; round <= rounds; round++) {
    for (const [index, work] of contenders.entries()) {
      const time = await timed(work);
      if (round > 0) times[index]?.push(time);
    }
  }
  return times.map(median);
}

export function ms(time: number): string {
  return `${time.toFixed(time < 10 ? 2 : time < 100 ? 1 : 0)} ms`;
}

/** Prints a figure beside its aim. A miss is reported, and fails nothing. */
export function report(
  label: string,
  value: number,
  unit: string,
  aim: { atMost?: number; atLeast?: number },
): void {
  const isMet = value <= (aim.atMost ?? Infinity) && value >= (aim.atLeast ?? 0);
  const bound = aim.atMost === undefined ? `at least ${aim.atLeast}` : `at most ${aim.atMost}`;
  console.log(`${isMet ? 'ok  ' : 'MISS'} ${label}: ${value.toFixed(2)}${unit} (aim: ${bound}${unit})`);
}
