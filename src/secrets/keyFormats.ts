/** Well-known formats of keys and tokens, as secretlint's rules know them. */
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

export interface FoundSecret {
  value: string;
  /** Completes "It holds …". */
  what: string;
}

// The first two match the made-up passwords in most projects' tests. The next two need a whole file. The last lets a comment hide a key.
const LEFT_OUT = /(?:basicauth|database-connection-string|gcp|privatekey|filter-comments)$/;

interface Scanner {
  file?(source: { content: string; filePath: string; ext: string }): void;
}

interface Rule {
  meta: { id: string; type: string };
  create(context: object, options: object): Scanner;
}

let text = '';
let found: FoundSecret[] = [];

/** secretlint's own runner is asynchronous, but a transcript is written as it comes. The rules themselves are not. */
const scanners = (rules as unknown as Rule[])
  .filter(({ meta }) => meta.type === 'scanner' && !LEFT_OUT.test(meta.id))
  .map((rule) => {
    const what = `a key in the format of ${rule.meta.id.replace(/.*rule-/, '')}`;
    const report = ({ range }: { range: [number, number] }): void =>
      void found.push({ value: text.slice(...range), what });
    return rule.create({ report, createTranslator: () => () => '' }, {});
  });

export function keysIn(content: string): FoundSecret[] {
  [text, found] = [content, []];
  for (const scanner of scanners) scanner.file?.({ content, filePath: '', ext: '' });
  return found.filter(({ value }) => value !== '');
}
