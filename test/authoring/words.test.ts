/** Add, Split, Spec, Convert, Fix All and Rename, in any order, on PRDs with a remark in every place. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addStory } from '../../src/authoring/addStory';
import { textAfter } from '../../src/authoring/proposal';
import { linkSpec } from '../../src/authoring/spec';
import { splitStory } from '../../src/authoring/split';
import { convert } from '../../src/prd/convert/merge';
import { errorsIn, fixAll } from '../../src/prd/lint';
import { renameEdits } from '../../src/prd/mentions';
import type { Prd, Story } from '../../src/prd/model';
import { parsePrd, reparse } from '../../src/prd/parse';
import { applyEdits } from '../../src/prd/text';

const project = { root: '/shop', folder: '/shop', ralphDir: '/shop/.ralph' };
const WORD = /\bw\d+w\b/g;

const shapes = fc.record({
  style: fc.constantFrom('boxes', 'plain', 'list'),
  eol: fc.constantFrom('\n', '\r\n'),
  stories: fc.array(
    fc.record({
      extras: fc.subarray([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]),
      needs: fc.option(fc.nat(9)),
      isSloppy: fc.boolean(),
    }),
    { minLength: 1, maxLength: 4 },
  ),
});

/** Each word is made up, and so is in one place only. The criterion "Marks mN" tells which story is which. */
function write({ style, eol, stories }: typeof shapes extends fc.Arbitrary<infer Shape> ? Shape : never) {
  let words = 0;
  const w = () => `w${++words}w`;
  const idOf = (index: number) => `US${stories[index].isSloppy && style !== 'list' ? '' : '-'}00${index + 1}`;
  const blocks = stories.map(({ extras, needs, isSloppy }, index) => {
    const body = [
      `It sums ${w()}.`,
      `<!-- ${w()} -->`,
      `**Owner:** ${w()}`,
      `**Status:** In progress (${w()})`,
      `**Priority:** High (${w()})`,
      `**Checks:** \`true\` since ${w()}`,
      `> ${w()}`,
      `\`\`\`\n${w()}\n\`\`\``,
      `**Human review:** yes, by ${w()}`,
      `Like ${idOf(0)}, ${w()}.`,
    ].filter((_, place) => extras.includes(place));
    if (index > 0 && needs !== null) body.push(`**Depends on:** ${idOf(needs % index)} (needs ${w()})`);
    const criteria = [`- [x] Has ${w()} <!-- ${w()} -->`, `- [ ] Marks m${index}\n  and ${w()}`];
    const head = `${idOf(index)}: Story ${w()} (${w()}) <!-- ${w()} -->`;
    if (style === 'list')
      return [`- [ ] ${head}`, ...[...criteria, ...body].map((each) => each.replace(/^/gm, '  '))].join('\n');
    const box = style === 'plain' ? '' : isSloppy ? '[blocked] ' : '[ ] ';
    return [`### ${box}${head}`, ...body, '**Acceptance Criteria:**', criteria.join('\n')].join('\n\n');
  });
  const text = `# Shop\n\n<!-- ${w()} -->\n\nFor ${w()}.\n\n## Checks\n\nBecause ${w()}:\n\n- \`true\` for ${w()}\n\n## User Stories\n\nFirst ${w()}.\n\n${blocks.join('\n\n')}\n\n## Notes\n\n${w()}\n`;
  return text.replaceAll('\n', eol);
}

const marksOf = ({ criteria }: Story) =>
  criteria.flatMap(({ text }) => /^Marks (m\d+)/.exec(text)?.[1] ?? []);

/** "m1 m0" says that the story marked m1 needs the one marked m0, directly or through others. */
function needsIn({ stories }: Prd) {
  const below = (story: Story): Story[] =>
    story.dependsOn.flatMap((each) => [each.story!, ...below(each.story!)]);
  const pairs = stories.flatMap((story) =>
    marksOf(story).flatMap((mark) =>
      below(story)
        .flatMap(marksOf)
        .map((other) => `${mark} ${other}`),
    ),
  );
  return [...new Set(pairs)].sort();
}

type Step = (prd: Prd, story: Story, number: number) => string | Promise<string>;
const fileOf = (prd: Prd) => ({ path: `/shop/prd.${prd.format === 'json' ? 'json' : 'md'}`, prd });

const STEPS: Record<string, Step> = {
  add: (prd, _, number) =>
    textAfter(addStory(project, fileOf(prd), `New w${number}w`, [`Does w${number + 1}w`])),
  spec: (prd, story, number) =>
    story.specFile
      ? prd.text
      : textAfter(linkSpec(project, fileOf(prd), story, { path: `/shop/specs/w${number}w.md`, edits: [] })),
  fix: (prd) => fixAll(prd),
  rename: (prd, story, number) => applyEdits(prd.text, renameEdits(prd, story, `US-${number}`)),
  async split(prd, story, number) {
    const [first, ...rest] = story.criteria.map(({ text }) => `- [ ] ${text}`);
    const answer = `### [ ] US-${number}: Start\n${first}\n- [ ] Starts\n\n### [ ] US-${number + 1}: Finish\n**Depends on:** US-${number}\n${rest.join('\n')}\n- [ ] Ends\n`;
    const agent = { project, checks: [], prompts: new Map(), ask: () => Promise.resolve(answer) };
    return textAfter(await splitStory(agent, fileOf(prd), story));
  },
};

const steps = fc.array(
  fc.record({
    name: fc.constantFrom('convert', 'convert', ...Object.keys(STEPS)),
    isInJson: fc.boolean(),
    place: fc.nat(20),
  }),
  { minLength: 1, maxLength: 8 },
);

test("no word of the author's is lost, and each dependency still means the same story", async () => {
  const property = fc.asyncProperty(shapes, steps, async (shape, chosen) => {
    let markdown = parsePrd(write(shape), 'markdown');
    let json: Prd | undefined;
    const needs = needsIn(markdown);
    const wordsIn = (prd?: Prd): string[] => prd?.text.match(WORD) ?? [];
    const expectKept = (after: Prd, words: string[]) => {
      expect(errorsIn(after), after.text).toEqual([]);
      expect(
        words.filter((word) => !after.text.includes(word)),
        after.text,
      ).toEqual([]);
      expect(needsIn(after), after.text).toEqual(needs);
      expect(after.stories.filter(({ done }) => done)).toEqual([]);
    };

    for (const [index, { name, isInJson, place }] of chosen.entries()) {
      if (name === 'convert') {
        let isAsked = false;
        const before = wordsIn(json);
        json = convert({ prd: markdown, file: 'prd.md', name: 'shop' }, json, () => void (isAsked = true));
        // What a question is about stays in the Markdown alone.
        const inMarkdown = wordsIn(markdown);
        expectKept(
          json,
          isAsked ? before.filter((word) => !inMarkdown.includes(word)) : [...before, ...inMarkdown],
        );
        continue;
      }
      const prd = (isInJson && json) || markdown;
      const after = reparse(
        prd,
        await STEPS[name](prd, prd.stories[place % prd.stories.length], 500 + 10 * index),
      );
      expectKept(after, wordsIn(prd));
      if (prd === json) json = after;
      else markdown = after;
    }
  });
  await fc.assert(property, {
    seed: Number(process.env.WORDS_SEED ?? 28),
    numRuns: Number(process.env.WORDS_RUNS ?? 300),
    includeErrorInReport: true,
  });
});
