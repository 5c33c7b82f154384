/** What a test runner has said about each test. */

export interface TestResult {
  /** From the top of the checkout. Absent where the runner does not say. */
  file?: string;
  /** The package, classes and groups around it, outermost first. */
  suite: string[];
  /** Empty for a file or a package as a whole, such as one that could not load. */
  title: string;
  outcome: 'passed' | 'failed' | 'skipped';
  /** Why it failed. */
  message?: string;
}

export const LONGEST_MESSAGE = 2000;

export function nameOf({ file, suite, title }: TestResult): string {
  return [...suite, title].filter(Boolean).join(' > ') || (file ?? '');
}

/** Several tests may share one. */
export function keyOf(test: TestResult): string {
  return `${test.file ?? ''}\0${nameOf(test)}`;
}

/** What loads, or fails to load, as one: a file, or else a package. */
export function unitOf({ file, suite }: TestResult): string {
  return file ?? suite[0] ?? '';
}

export function isPassed({ outcome }: TestResult): boolean {
  return outcome === 'passed';
}

export function isFailed({ outcome }: TestResult): boolean {
  return outcome === 'failed';
}

/** The tests of `all` that no test of `others` stands for. Each stands for one only. */
export function unmatched(
  all: readonly TestResult[],
  others: readonly TestResult[],
  by: (test: TestResult) => string = keyOf,
): TestResult[] {
  const spare = new Map<string, number>();
  for (const key of others.map(by)) spare.set(key, (spare.get(key) ?? 0) + 1);
  return all.filter((test) => {
    const key = by(test);
    const left = spare.get(key) ?? 0;
    spare.set(key, left - 1);
    return left <= 0;
  });
}
