/** What a person can do with a story. The tree, its quick pick and CodeLens all offer these. */
import type { StoryView } from './stories';

export interface StoryAction {
  command: `ralph.${string}`;
  title: string;
  /** A VS Code icon's name. */
  icon: string;
  /** Shown above the story in its PRD too. */
  isLens?: boolean;
  applies(view: StoryView): boolean;
}

/** The likeliest first. */
export const STORY_ACTIONS: readonly StoryAction[] = [
  {
    command: 'ralph.runStory',
    title: 'Run',
    icon: 'play',
    isLens: true,
    applies: ({ state }) => state === 'pending',
  },
  {
    command: 'ralph.retryStory',
    title: 'Retry',
    icon: 'debug-restart',
    isLens: true,
    applies: ({ state, story }) =>
      state === 'failed' || state === 'needs-review' || (state === 'skipped' && !story.skipped),
  },
];

export function actionsFor(view: StoryView): StoryAction[] {
  return STORY_ACTIONS.filter((action) => action.applies(view));
}
