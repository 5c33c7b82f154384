import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fixAll, lint } from '../../src/prd/lint';
import type { Prd } from '../../src/prd/model';
import { parsePrd, reparse } from '../../src/prd/parse';
import { applyEdits } from '../../src/prd/text';
import { tickEdits } from '../../src/prd/write';

const RUNS = { seed: 1, numRuns: 1000 };
const oneOf = fc.constantFrom<string[]>;

const sloppyStory = fc
  .tuple(
    oneOf('## ', '### ', '###', '#### '),
    oneOf('[ ] ', '[]', '[x] ', '[ X] ', '[-] '),
    oneOf('US-001: ', 'US002 - ', 'US-ABC: ', 'US-3 ', '004: ', ''),
    oneOf('Title', 'Title\n- [ ] A', 'Title\n- [x] A', 'Title\n\n```\n# code\n```'),
  )
  .map((parts) => parts.join(''));
const sloppyPrd = fc
  .tuple(fc.array(sloppyStory, { minLength: 1, maxLength: 5 }), oneOf('\n', '\r\n'))
  .map(([stories, eol]) => parsePrd(stories.join('\n').replaceAll('\n', eol), 'markdown'));

const meaningOf = (prd: Prd): unknown[] =>
  prd.stories.map(({ title, done, skipped, criteria }) => [title, done, skipped, criteria.length]);

test('Fix All keeps what a PRD means, and leaves no error', () => {
  const property = fc.property(sloppyPrd, (prd) => {
    const fixed = reparse(prd, fixAll(prd));
    expect(meaningOf(fixed)).toEqual(meaningOf(prd));
    expect(lint(fixed).filter(({ severity }) => severity === 'error')).toEqual([]);
  });
  fc.assert(property, RUNS);
});

test('a tick finishes its own story and no other', () => {
  const property = fc.property(sloppyPrd, (prd) => {
    for (const story of prd.stories) {
      const ticked = reparse(prd, applyEdits(prd.text, tickEdits(prd, story)));
      expect(ticked.stories.map(({ done }) => done)).toEqual(
        prd.stories.map((each) => each.done || each === story),
      );
    }
  });
  fc.assert(property, RUNS);
});

test('any half-typed text gets problems that lie within it', () => {
  const pieces =
    '{ } [ ] : , " "stories" "passes" "id" "title" true 1 ### - [x] US-1 ``` <!-- --> \n \r \t'.split(' ');
  const text = fc.array(oneOf(...pieces, ' '), { maxLength: 30, size: 'max' }).map((parts) => parts.join(''));
  const property = fc.property(text, fc.constantFrom('json', 'markdown'), (typed, format) => {
    const spans = lint(parsePrd(typed, format)).map(({ span }) => span);
    expect(spans.filter(({ start, end }) => start < 0 || end < start || end > typed.length)).toEqual([]);
  });
  fc.assert(property, RUNS);
});
