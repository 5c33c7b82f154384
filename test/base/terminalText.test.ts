import fc from 'fast-check';
import { expect, test } from 'vitest';
import { colouredText, plainText } from '../../src/base/terminalText';

test.each([
  ['a window title', 'a\x1b]0;title\x07b'],
  ['a link', '\x1b]8;;https://example.com\x1b\\ab\x1b]8;;\x1b\\'],
  ['a cleared screen', 'a\x1b[2J\x1b[Hb'],
  ['a reset', 'a\x1bcb'],
  ['a carriage return and a bell', 'a\r\x07b'],
  ['a right-to-left override', 'a\u202eb'],
])('%s is dropped', (_, text) => {
  expect([plainText(text), colouredText(text)]).toEqual(['ab', 'ab']);
});

test('colours stay only in coloured text, and tabs and line feeds in both', () => {
  const text = '\x1b[1;31ma\x1b[0m\t😀\n';
  expect([plainText(text), colouredText(text)]).toEqual(['a\t😀\n', text]);
});

test('no control character outlasts plainText', () => {
  const piece = fc.constantFrom(...'\x1b\x9b\x07\r[]P\\;0m2Ja');
  const property = fc.property(fc.array(piece), (pieces) => {
    expect(plainText(pieces.join(''))).not.toMatch(/\p{Cc}/u);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
