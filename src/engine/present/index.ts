/** Turns the engine's state into what a client shows. */
export { actionsFor, type StoryAction } from './actions';
export type { Hints } from './describe';
export { progressBar } from './format';
export { markdownText } from './markdown';
export { type RunPhase, runStatus, whenTakenUp } from './runStatus';
export {
  attemptLabel,
  countDone,
  evidenceFor,
  nextView,
  STATE_MARKS,
  storyDetail,
  storyName,
  type StoryState,
  type StoryView,
  storyViews,
} from './stories';
