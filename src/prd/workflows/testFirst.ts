/** A task that must leave a test failing can pass the checks only together with the tasks that make it pass. */
import type { Prd, Story } from '../model';

const ABOUT_TESTS = /\btests?\b|\b(?:py|vi)test\b|[._]spec\b|_test\b|\btest_|\bfailing\b|测试|テスト/i;
const BUILDS = /^(?:\[\w+\] *)*(?:implement|fix|make|refactor)\b|^(?:\[\w+\] *)*[实修让]/i;
const MUST_FAIL =
  /\bfailing\b|\b(?:must|should|will|to|they|it|them|tests?) (?:\w+ )?fails?\b|\btests?[- ]first\b|\bTDD\b|失败测试|失敗/i;
const RED = /\bRED\b/;
const LARGEST_GROUP = 100;

/** `testsComeFirst`: in this workflow, the tasks under a heading about tests always precede their code. */
export function joinTestFirst(prd: Prd, testsComeFirst = false): Prd {
  const { stories, text } = prd;
  const isTest = ({ title }: Story): boolean => ABOUT_TESTS.test(title) && !BUILDS.test(title);
  let [intro, heading] = ['', ''];
  const areRed = stories.map((story, index) => {
    const gap = text.slice(stories[index - 1]?.span.end ?? 0, story.span.start);
    const last = [...gap.matchAll(/^#{2,6} .*/gm)].at(-1);
    if (last) [intro, heading] = [gap.slice(last.index), last[0]];
    const words = `${intro}\n${text.slice(story.span.start, story.span.end)}`;
    const standsFirst = testsComeFirst && /^#{3,} +\W*(?:\w+ )?tests\b/i.test(heading);
    return standsFirst || (isTest(story) && (MUST_FAIL.test(words) || RED.test(words)));
  });

  const isCode = (index: number): boolean => !areRed[index] && !isTest(stories[index] as Story);
  for (let first = areRed.indexOf(true); first >= 0;) {
    let end = first;
    while (end < stories.length && !isCode(end)) end++;
    // Tests with no code after them are about what is there already.
    if (end === stories.length) break;
    // The code goes on to the end of its section, or to the next test that must fail.
    const { section } = stories[end] as Story;
    while (end < stories.length && stories[end]?.section === section && !areRed[end]) end++;
    const group = stories.slice(first, Math.min(end, first + LARGEST_GROUP));
    group.forEach((story, offset) => {
      if (areRed[first + offset]) story.builtWith = group.slice(offset + 1);
    });
    first = areRed.indexOf(true, end);
  }
  return prd;
}
