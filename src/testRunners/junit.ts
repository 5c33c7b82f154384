/** JUnit XML, which most runners can write. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { globSync } from 'tinyglobby';
import { plainText } from '../base/terminalText';
import { readWorkingFile, stampOf } from '../git/workingFiles';
import { decode } from '../workspace/encoding';
import { relativePath } from '../workspace/files';
import { LONGEST_MESSAGE, type TestResult } from './results';
import type { CheckToRead, Reader, Runner } from './runner';

const LARGEST = 64 * 1024 * 1024;

/** The files that `testResults` names. */
export const junitFiles: Runner = (check) =>
  check.junitFiles ? freshJunit(check, check.junitFiles) : undefined;

/** Runners leave old reports behind, so only those that this check writes count. */
export function freshJunit(check: CheckToRead, glob: string): Reader {
  const { folder } = check;
  const find = (): string[] =>
    globSync(glob, { cwd: folder, dot: true, ignore: ['**/node_modules', '**/.git'] });
  const before = new Map(find().map((path) => [path, stampOf(folder, path)]));
  return {
    results: () =>
      find()
        .filter((path) => before.get(path) !== stampOf(folder, path))
        .flatMap((path) => readJunit(check, readWorkingFile(folder, path, LARGEST))),
  };
}

/** A file that is missing or cut short holds no tests. */
export function readJunit(check: CheckToRead, bytes: Buffer | undefined): TestResult[] {
  if (!bytes) return [];
  try {
    // Runners copy a terminal's escapes into their reports, which XML forbids.
    const xml = plainText(decode(bytes)).replace(/^\uFEFF|(?:&#x1b;|&#27;|#x1B)(?:\[[\d;]*m)?|&#x?0;/gi, '');
    const { root } = parseXml(xml, { ignoreUndefinedEntities: true });
    return root ? casesIn(root).map((each) => resultOf(check, each)) : [];
  } catch (error) {
    if (error instanceof XmlError) return [];
    throw error;
  }
}

function childrenOf({ children }: XmlElement): XmlElement[] {
  return children.filter((child) => child instanceof XmlElement);
}

function casesIn(element: XmlElement): XmlElement[] {
  return element.name === 'testcase' ? [element] : childrenOf(element).flatMap(casesIn);
}

function resultOf({ root, folder }: CheckToRead, testCase: XmlElement): TestResult {
  const { name = '', classname = '', file, status } = testCase.attributes;
  const parts = childrenOf(testCase);
  const failure = parts.find((part) => part.name === 'failure' || part.name === 'error');
  const isSkipped =
    parts.some((part) => part.name === 'skipped') || status === 'notrun' || status === 'disabled';
  const path = file && [folder, root].map((start) => resolve(start, file)).find((each) => existsSync(each));
  const { type, message } = failure?.attributes ?? {};
  return {
    file: path ? relativePath(root, path) : file,
    suite: classname && classname !== name ? [classname] : [],
    title: name,
    outcome: failure ? 'failed' : isSkipped ? 'skipped' : 'passed',
    message:
      failure &&
      [type, message, failure.text.trim().slice(-1000)].filter(Boolean).join('\n').slice(0, LONGEST_MESSAGE),
  };
}
