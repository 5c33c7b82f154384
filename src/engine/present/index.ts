/** Turns the engine's state into what a client shows. */
export { actionsFor, type StoryAction } from './actions';
export type { Hints } from './describe';
export {
  type CriterionView,
  criterionViews,
  gapsOf,
  PROOF_MEANINGS,
  PROOF_REQUIRED,
  shownText,
} from './evidence';
export { progressBar } from './format';
export { markdownText } from './markdown';
export { type PrdView, pullRequestText, storiesIn } from './prdView';
export { type RunPhase, type RunStatus, runStatus, whenTakenUp } from './runStatus';
export {
  attemptLabel,
  attemptName,
  refinementText,
  workState,
  countDone,
  nextView,
  STATE_MARKS,
  storyDetail,
  storyName,
  type StoryState,
  type StoryView,
  storyViews,
} from './stories';
export type { NextStep } from './nextStep';
