/** Tells which stories somebody should look at in a browser. */
import type { Prd, Story } from './model';

export const BROWSER_CRITERION = 'Verify in browser';

const UI_WORDS =
  /\b(?:UI|buttons?|modals?|dialogs?|dropdowns?|sidebar|nav ?bar|tooltips?|badges?|banner|forms?|(?<!man |per |wiki )pages?|dashboard|CSS|dark mode|toasts?)\b/i;
const NOT_UI_WORDS =
  /\b(?:API|endpoints?|schema|migrations?|tests?|coverage|docs?|documentation|README|query|types)\b/i;
const LOOKED_AT = /browser|visual|screenshot|playwright|cypress|puppeteer|e2e|end-to-end|storybook|manual/i;
const NO_BROWSER =
  /\b(?:CLI|TUI|terminal|SwiftUI|macOS|iOS|Android|Flutter|React Native|Godot|Unity|WPF|Qt|tkinter)\b/i;

export function isAboutUi({ title }: Pick<Story, 'title'>): boolean {
  return UI_WORDS.test(title) && !NOT_UI_WORDS.test(title);
}

export function mentionsBrowserCheck({ criteria, checks }: Story): boolean {
  return criteria.some(({ text }) => LOOKED_AT.test(text)) || checks.some((check) => LOOKED_AT.test(check));
}

/** A terminal or a native app has buttons too, and a PRD may ask for a look once, for all stories. */
export function isBrowserProject({ text, stories, checks }: Prd): boolean {
  const preamble = text.slice(0, Math.min(stories[0]?.span.start ?? 0, 5000));
  return (
    !NO_BROWSER.test(preamble) && !/verify.{0,30}browser/i.test(preamble) && !LOOKED_AT.test(checks.join())
  );
}

const NARROWEST_WINDOW = 280;
const ASKS_FOR_LOOK =
  /\b(?:verif|check|confirm|test|view|open|look|see|inspect|review)\w*\b.{0,40}\bin (?:the |a )?(?:real )?browser\b|^\W*in (?:the |a )?browser\b|dev-browser|\bvisual(?:ly)? (?:verif|check|confirm|inspect)|\b(?:verif|check|confirm|inspect)\w* visually|\bat (?:a width of )?\d{3,4} ?(?:px|pixels)\b/i;

/** Such a criterion is never ticked when nobody has looked. */
export function asksForLook(criterion: string): boolean {
  return ASKS_FOR_LOOK.test(criterion);
}

/** It names nothing to see, so any look at the story's page serves. */
export function asksOnlyForLook(criterion: string): boolean {
  return (
    asksForLook(criterion) &&
    !/[\p{L}\p{N}]/u.test(
      criterion.replace(
        /\b(?:verif\w*|check\w*|confirm\w*|test\w*|visual\w*|manual\w*|changes?|works?|using|with|dev|browser|skill|tool|that|this|it|in|the|an?)\b/gi,
        '',
      ),
    )
  );
}

/** Those of the window, and not of something on the page. */
export function widthsAskedFor(criterion: string): number[] {
  const [, list = ''] =
    /(?<!\b(?:capped|fixed|set|stays?|stops?|starts?|breakpoint|shown|rendered) )\bat (?:a width of )?(\d{3,4}(?: ?(?:px|pixels))?(?:(?:,| and|, and)(?: at)? \d{3,4}(?: ?(?:px|pixels))?)*)(?<=px|pixels)/i.exec(
      criterion,
    ) ?? [];
  return (list.match(/\d+/g) ?? []).map(Number).filter((width) => width >= NARROWEST_WINDOW);
}

const ON_SCREEN =
  /\b(?:buttons?|modals?|dropdowns?|sidebar|nav ?bar|tooltips?|badges?|banner|toasts?|click(?:s|ing|ed)|hover\w*|on (?:a )?(?:phone|mobile))\b|(?:(?<!man |per |wiki |each |next |last |first )\bpage|(?<!\S)(?<!GET )\/[\w/:-]*) (?:shows|displays|renders)\b/i;

export function isAboutPage(story: Story): boolean {
  const isSeen = (text: string): boolean => ON_SCREEN.test(text) && !NOT_UI_WORDS.test(text);
  return isAboutUi(story) || story.criteria.some(({ text }) => asksForLook(text) || isSeen(text));
}
