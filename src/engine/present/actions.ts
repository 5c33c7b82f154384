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

const isOpen = ({ state }: StoryView): boolean => state !== 'done' && state !== 'running';
const isStuck = ({ state, record }: StoryView): boolean =>
  state === 'failed' || (state === 'needs-review' && record?.awaits === 'work');
const hasLanded = ({ record }: StoryView): boolean => (record?.landed.length ?? 0) > 0;
const hasKept = (view: StoryView): boolean => isOpen(view) && view.record?.kept !== undefined;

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
    command: 'ralph.approveStory',
    title: 'Approve',
    icon: 'check',
    isLens: true,
    applies: ({ state }) => state === 'needs-review',
  },
  {
    command: 'ralph.rejectStory',
    title: 'Reject with a Note',
    icon: 'close',
    isLens: true,
    applies: ({ state, record }) => state === 'needs-review' && record?.awaits !== 'start',
  },
  {
    command: 'ralph.retryStory',
    title: 'Retry',
    icon: 'debug-restart',
    isLens: true,
    applies: (view) => isStuck(view) || (view.state === 'skipped' && !view.story.skipped),
  },
  {
    command: 'ralph.retryWithNote',
    title: 'Retry with a Note',
    icon: 'comment',
    applies: ({ state }) => state === 'failed',
  },
  {
    command: 'ralph.showChanges',
    title: 'Show Changes',
    icon: 'diff-multiple',
    isLens: true,
    applies: (view) => hasLanded(view) || hasKept(view),
  },
  {
    command: 'ralph.showTranscript',
    title: 'Show Transcript',
    icon: 'output',
    applies: ({ record }) => (record?.attempts.length ?? 0) > 0,
  },
  { command: 'ralph.showPrompt', title: 'Show Prompt', icon: 'preview', applies: isOpen },
  {
    command: 'ralph.splitStory',
    title: 'Split',
    icon: 'split-vertical',
    applies: ({ state }) => ['failed', 'pending', 'blocked'].includes(state),
  },
  { command: 'ralph.restoreAttempt', title: 'Restore Attempt', icon: 'history', applies: hasKept },
  {
    command: 'ralph.skipStory',
    title: 'Skip',
    icon: 'debug-step-over',
    applies: (view) => isOpen(view) && view.state !== 'skipped',
  },
  {
    command: 'ralph.revertStory',
    title: 'Revert',
    icon: 'discard',
    applies: (view) => view.state !== 'running' && !view.doneOn && hasLanded(view),
  },
];

export function actionsFor(view: StoryView): StoryAction[] {
  return STORY_ACTIONS.filter((action) => action.applies(view));
}
