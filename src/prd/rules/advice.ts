/** Rules about what makes a story one that an agent can finish. Each stays silent when in doubt. */
import { shorten } from '../../base/text';
import { BROWSER_CRITERION, isAboutUi, isBrowserProject, mentionsBrowserCheck } from '../browser';
import { type Finding, isPending, type Prd, type Story } from '../model';
import { addCriterionEdit } from '../write';
import type { Rule } from './rule';

function onPending(name: string, find: (story: Story, prd: Prd) => Finding | undefined): Rule {
  return {
    name,
    severity: 'info',
    *check(prd) {
      for (const story of prd.stories) {
        const finding = isPending(story) ? find(story, prd) : undefined;
        if (finding) yield finding;
      }
    },
  };
}

const WHOLE_PLACEHOLDER = /^\[(?![ xX]?\])[\p{L}\d ,.'/-]{3,80}\]$|^<\p{L}+(?: \p{L}+){1,8}>$/u;
const STORY_PLACEHOLDER = /\b(?:As an?|I want(?: to)?|so that) \[[\p{L} /]{3,30}\](?![([])/u;

function hasBracket({ title, description, criteria }: Story): boolean {
  return /[[<]/.test(title) || /[[<]/.test(description) || criteria.some(({ text }) => /^[[<]/.test(text));
}

export const templatePlaceholder: Rule = {
  name: 'template-placeholder',
  severity: 'warning',
  *check({ stories, text }) {
    for (const story of stories) {
      if (!isPending(story) || !hasBracket(story)) continue;
      const left = [story.title, story.description].filter((part) => WHOLE_PLACEHOLDER.test(part));
      for (const criterion of story.criteria)
        if (WHOLE_PLACEHOLDER.test(criterion.text)) left.push(criterion.text);
      const inSentence = STORY_PLACEHOLDER.exec(story.description)?.[0];
      if (inSentence) left.push(inSentence.slice(inSentence.indexOf('[')));
      for (const placeholder of new Set(left)) {
        const start = story.span.start + text.slice(story.span.start, story.span.end).indexOf(placeholder);
        yield {
          span: start < story.span.start ? story.headSpan : { start, end: start + placeholder.length },
          message: `${placeholder} is left from a template. Write what you mean, or an agent will guess.`,
        };
      }
    }
  },
};

export const noCriteria: Rule = {
  name: 'no-criteria',
  severity: 'info',
  *check(prd) {
    // In a list of one-line tasks, the line is the criterion.
    const isTaskList = prd.dialect === 'checklist-md';
    const lacksCriteria = ({ criteria, checks, spec, specFile }: Story): boolean =>
      criteria.length + checks.length + spec.length === 0 && !specFile;
    const lacking = isTaskList ? [] : prd.stories.filter((story) => isPending(story) && lacksCriteria(story));
    // Where no story has any, that is the file's style, and saying so once is enough.
    const isStyle = lacking.length > 2 && prd.stories.every(lacksCriteria);
    for (const story of isStyle ? lacking.slice(0, 1) : lacking) {
      const edit = addCriterionEdit(prd, story, '[Criterion]');
      yield {
        span: story.headSpan,
        message: `${isStyle ? 'No story here has' : 'This story has no'} acceptance criteria. Say how to tell that it is done.`,
        fix: edit && { title: 'Add a criterion', isSafe: false, edits: [edit] },
      };
    }
  },
};

const VAGUE = new RegExp(
  `^(?:(?:the|all) )?(?:(?:it|this|everything|feature|code|app|ui|ux|page|performance|functionality) )?(?:should |must )?(?:${[
    '(?:is |be )?work(?:s|ing)?(?: (?:correctly|properly|well|fine|as (?:expected|intended)))?',
    'looks? (?:good|nice|great|right)',
    '(?:is |be )?(?:fast|good|clean|intuitive|user[- ]friendly|easy to use|robust)',
    '(?:has |have )?good (?:ux|performance|user experience)',
    'handles? (?:all )?(?:edge cases|errors)(?: properly| correctly)?',
    'no bugs',
  ].join('|')})[.!]?$|^(?:[a-z-]+ ){1,2}works? (?:correctly|properly|well|as expected)[.!]?$`,
  'i',
);

export const vagueCriterion: Rule = {
  name: 'vague-criterion',
  severity: 'info',
  *check({ stories }) {
    for (const story of stories) {
      if (!isPending(story)) continue;
      for (const { text, span } of story.criteria) {
        if (text.length > 60 || !VAGUE.test(text)) continue;
        yield { span, message: `Nobody can check "${shorten(text, 40)}". Say what a user would see.` };
      }
    }
  },
};

// Few stories of public PRDs are past either.
const MOST_CRITERIA = 12;
const MOST_CHARACTERS = 4000;
const ROUTINE = /^.{0,40}\b(?:pass(?:es)?|succeeds)\W*$|^verify in browser/i;

export const storyTooLarge = onPending('story-too-large', ({ criteria, description, headSpan }) => {
  const hasTooMany =
    criteria.length > MOST_CRITERIA &&
    criteria.filter(({ text }) => !ROUTINE.test(text)).length > MOST_CRITERIA;
  if (
    !hasTooMany &&
    criteria.reduce((sum, { text }) => sum + text.length, description.length) <= MOST_CHARACTERS
  )
    return undefined;
  const size = hasTooMany ? `${criteria.length} criteria` : 'this much text';
  return {
    span: headSpan,
    message: `With ${size}, this story may be too much for one agent. Split it.`,
  };
});

export const uiWithoutBrowserCheck = onPending('ui-without-browser-check', (story, prd) => {
  if (story.criteria.length === 0 || story.humanReview || !isAboutUi(story)) return undefined;
  if (mentionsBrowserCheck(story) || !isBrowserProject(prd)) return undefined;
  const edit = addCriterionEdit(prd, story, BROWSER_CRITERION);
  return {
    span: story.headSpan,
    message: 'This story changes what a person sees, but no criterion asks to check it in a browser.',
    fix: edit && { title: `Add "${BROWSER_CRITERION}"`, isSafe: false, edits: [edit] },
  };
});
