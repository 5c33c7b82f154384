/** Which tests no longer run. One that has moved, has a new name, or has another name in each run still does. */
import { isPassed, keyOf, type TestResult, unitOf, unmatched } from '../../../testRunners/results';

export interface Absent {
  gone: TestResult[];
  /** Tests that pass now and stand for no old one. */
  fresh: TestResult[];
}

/** `hasMoved` says whether a test may have left its file. */
export function absentTests(
  expected: readonly TestResult[],
  now: readonly TestResult[],
  hasMoved: (file: string) => boolean = () => false,
): Absent {
  const passed = now.filter(isPassed);
  const stillListed = new Set(now.filter((test) => !isPassed(test)).map(keyOf));
  const missing = unmatched(expected, passed);
  // A file without tests of its own stands for none of those that it had.
  let fresh = unmatched(passed, expected).filter(({ title }) => title);
  let gone = missing.filter((test) => !stillListed.has(keyOf(test)));
  const pair = (
    keyFor: (test: TestResult) => string,
    mayPair: (test: TestResult) => boolean = () => true,
  ): void => {
    const [open, closed] = [gone.filter(mayPair), gone.filter((test) => !mayPair(test))];
    [gone, fresh] = [[...closed, ...unmatched(open, fresh, keyFor)], unmatched(fresh, open, keyFor)];
  };
  const isInPlace = ({ file }: TestResult): boolean => file !== undefined && !hasMoved(file);

  // Its suite has another name, or it is in another file.
  pair((test) => `${unitOf(test)}\0${test.title}`);
  pair(
    ({ title }) => title,
    (test) => !isInPlace(test),
  );
  // Its name holds a time, a port or a random ID. In a file that is as it was, that can be all of its name.
  pair((test) => keyOf(test).replace(/[\da-f]*\d[\da-f]*/gi, '0'));
  pair(unitOf, (test) => isInPlace(test) && test.title !== '');
  return { gone: [...missing.filter((test) => stillListed.has(keyOf(test))), ...gone], fresh };
}
