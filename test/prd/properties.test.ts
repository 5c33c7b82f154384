import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toJson } from '../../src/prd/convert/toJson';
import { fixAll, lint } from '../../src/prd/lint';
import type { Prd } from '../../src/prd/model';
import { parsePrd, reparse } from '../../src/prd/parse';
import { validBranchName } from '../../src/prd/rules/outside';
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

const word = oneOf('Cart', 'Größe', '"quoted"', '$(x)', 'a\\b', '検索', '<b>', '{{X}}');
const sentence = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join(' '));
const plan = fc.array(
  fc.record({
    title: sentence,
    done: fc.boolean(),
    criteria: fc.array(sentence, { minLength: 1, maxLength: 3 }),
  }),
  { minLength: 1, maxLength: 4 },
);
const box = (done: boolean) => (done ? '[x]' : '[ ]');
type Planned = { title: string; done: boolean; criteria: string[] };
const boxes = ({ done, criteria }: Planned, indent = '') =>
  criteria.map((text) => `\n${indent}- ${box(done)} ${text}`).join('');
const WRITERS = {
  checkbox: (all: Planned[]) =>
    all.map((each, n) => `### ${box(each.done)} US-${n}: ${each.title}${boxes(each)}`).join('\n\n'),
  criteria: (all: Planned[]) => all.map((each, n) => `## US-${n}: ${each.title}${boxes(each)}`).join('\n'),
  checklist: (all: Planned[]) =>
    all.map((each) => `- ${box(each.done)} ${each.title}${boxes(each, '\t')}`).join('\n'),
  json: (all: Planned[]) =>
    JSON.stringify(
      { userStories: all.map(({ title, done, criteria }, id) => ({ id, title, criteria, passes: done })) },
      null,
      '\t',
    ),
};
const written = (...dialects: (keyof typeof WRITERS)[]) =>
  fc
    .tuple(plan, fc.constantFrom(...dialects), oneOf('', '\uFEFF'), oneOf('\n', '\r\n'))
    .map(([planned, dialect, bom, eol]) => ({
      planned,
      prd: parsePrd(
        bom + WRITERS[dialect](planned).replaceAll('\n', eol),
        dialect === 'json' ? 'json' : 'markdown',
      ),
    }));

test('any text at all is read without a throw', () => {
  const property = fc.property(
    fc.string({ unit: 'binary', maxLength: 200 }),
    fc.constantFrom('json', 'markdown'),
    (text, format) => {
      expect(parsePrd(text, format).text).toBe(text);
      expect(typeof fixAll(parsePrd(text, format))).toBe('string');
    },
  );
  fc.assert(property, RUNS);
});

test("in every dialect a tick changes only the story's own marks", () => {
  const property = fc.property(written('checkbox', 'criteria', 'checklist', 'json'), ({ prd }) => {
    for (const story of prd.stories) {
      const { start, end } = story.span;
      const own = prd.text
        .slice(start, end)
        .replaceAll('[ ]', '[x]')
        .replace('"passes": false', '"passes": true');
      expect(applyEdits(prd.text, tickEdits(prd, story))).toBe(
        prd.text.slice(0, start) + own + prd.text.slice(end),
      );
    }
  });
  fc.assert(property, RUNS);
});

test('Fix All is idempotent, and loses no text', () => {
  const prose = (text: string) => text.match(/Title|code|\bA\b|\n/g);
  const property = fc.property(sloppyPrd, (prd) => {
    const fixed = fixAll(prd);
    expect(fixAll(reparse(prd, fixed))).toBe(fixed);
    expect(prose(fixed)).toEqual(prose(prd.text));
  });
  fc.assert(property, RUNS);
});

test('convert keeps every story, its state and its criteria', () => {
  const property = fc.property(written('checkbox', 'criteria', 'checklist'), ({ prd, planned }) => {
    const { stories } = parsePrd(toJson(prd, 'shop'), 'json');
    expect(
      stories.map(({ title, done, criteria }) => ({
        title,
        done,
        criteria: criteria.map(({ text }) => text),
      })),
    ).toEqual(planned.map((each) => ({ ...each, criteria: [...each.criteria, 'Typecheck passes'] })));
    expect(new Set(stories.map(({ id }) => id)).size).toBe(planned.length);
  });
  fc.assert(property, RUNS);
});

test('Ralph and git agree on what a branch may be called', () => {
  const name = fc.array(oneOf('a', 'é', '/', '.', '-', ' ', '.lock', '@{', '~', '\\'), {
    minLength: 1,
    maxLength: 5,
  });
  const isAccepted = (branch: string) =>
    spawnSync('git', ['check-ref-format', '--branch', branch]).status === 0;
  const property = fc.property(
    name.map((parts) => parts.join('')),
    (branch) => {
      expect(isAccepted(validBranchName(branch))).toBe(true);
      expect(validBranchName(branch) === branch).toBe(isAccepted(branch));
    },
  );
  fc.assert(property, { ...RUNS, numRuns: 100 });
});

test('Fix All keeps every word of every title', () => {
  const title = oneOf(
    'CI-CD: deploy on push',
    'UTF-8 support in export',
    'UTF-16 too',
    'SHA256: verify',
    'HTTP2: push',
    'ISO-8601 dates',
    'Plain words',
  );
  const heading = fc.tuple(oneOf('', '', 'US-001: ', 'US002 - '), title);
  const property = fc.property(fc.array(heading, { minLength: 1, maxLength: 5 }), (headings) => {
    const prd = parsePrd(
      `### [ ] US-009: First\n${headings.map(([id, words]) => `### [ ] ${id}${words}\n`).join('')}`,
      'markdown',
    );
    const { stories } = reparse(prd, fixAll(prd));
    expect(stories.slice(1).map((story) => story.title)).toEqual(headings.map(([, words]) => words));
    expect(stories.filter(({ id }) => !/^US-\d{3}$/.test(id))).toEqual([]);
  });
  fc.assert(property, RUNS);
});

test('a heading that one edit has damaged is read or reported', () => {
  const edit = fc.record({
    lead: oneOf('### [ ] ', '## ', '### '),
    body: oneOf('', '\nSome words.\n', '\n- [ ] It works\n', '\n**Acceptance Criteria:**\n- It works\n'),
    story: fc.nat(2),
    at: fc.integer({ min: -1, max: 16 }),
    removed: fc.nat(1),
    typed: oneOf('', ...'a 1 # [ ] ( * - : > ` ~ \n \t'.split(' '), ' '),
  });
  const property = fc.property(edit, ({ lead, body, story, at, removed, typed }) => {
    const clean = `# Shop\n\n${['Cart', 'Tax', 'Pay'].map((name, index) => `${lead}US-00${index + 1}: ${name} and more\n${body}`).join('')}`;
    const offset = clean.indexOf(`${lead}US-00${story + 1}`) + at;
    const prd = parsePrd(clean.slice(0, offset) + typed + clean.slice(offset + removed), 'markdown');
    const isReported = lint(prd).some(({ rule, severity }) => severity === 'error' || rule === 'unread-work');
    expect(prd.stories.length >= 3 || isReported, prd.text).toBe(true);
  });
  fc.assert(property, { ...RUNS, numRuns: 5000 });
});
