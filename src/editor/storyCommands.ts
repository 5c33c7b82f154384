/** The VS Code command for each action on a story. The extension and the language server both offer them. */
import { actionsFor, workState, type StoryAction, type StoryView } from '../engine/present';

export interface StoryCommand {
  command: `ralph.${string}`;
  title: string;
  /** A VS Code icon's name. */
  icon: string;
  /** Shown above the story in its PRD too. */
  isLens?: boolean;
}

export const STORY_COMMANDS: Record<StoryAction, StoryCommand> = {
  run: { command: 'ralph.runStory', title: 'Run', icon: 'play', isLens: true },
  approve: { command: 'ralph.approveStory', title: 'Approve', icon: 'check', isLens: true },
  retry: { command: 'ralph.retryStory', title: 'Retry', icon: 'debug-restart', isLens: true },
  refine: { command: 'ralph.refineStory', title: 'Refine with a Note', icon: 'edit', isLens: true },
  'show-changes': {
    command: 'ralph.showChanges',
    title: 'Show Changes',
    icon: 'diff-multiple',
    isLens: true,
  },
  'show-transcript': { command: 'ralph.showTranscript', title: 'Show Transcript', icon: 'output' },
  'show-prompt': { command: 'ralph.showPrompt', title: 'Show Prompt', icon: 'preview' },
  'open-worktree': { command: 'ralph.openWorktree', title: 'Open Worktree', icon: 'folder-opened' },
  split: { command: 'ralph.splitStory', title: 'Split', icon: 'split-vertical' },
  restore: { command: 'ralph.restoreAttempt', title: 'Restore Attempt', icon: 'history' },
  skip: { command: 'ralph.skipStory', title: 'Skip', icon: 'debug-step-over' },
  revert: { command: 'ralph.revertStory', title: 'Revert', icon: 'discard' },
};

export function commandsFor(view: StoryView): StoryCommand[] {
  const hasResult = ['done', 'failed', 'needs-review'].includes(workState(view));
  // Above a story that nothing has been built for yet, one lens is enough.
  return actionsFor(view).map((action) =>
    action === 'refine' && !hasResult ? { ...STORY_COMMANDS.refine, isLens: false } : STORY_COMMANDS[action],
  );
}
