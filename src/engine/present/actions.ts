/** What the user can do with a story. The tree, its quick pick, the palette and CodeLens all offer these. */
import { mayOverrule } from '../protocol/storyRecord';
import { type StoryState, type StoryView, workState } from './stories';

export type StoryAction =
  | 'run'
  | 'approve'
  | 'retry'
  | 'refine'
  | 'show-changes'
  | 'show-transcript'
  | 'show-prompt'
  | 'open-worktree'
  | 'split'
  | 'restore'
  | 'skip'
  | 'revert';

/** The likeliest first. */
const BY_STATE: Record<StoryState, StoryAction[]> = {
  pending: [
    'run',
    'refine',
    'show-changes',
    'show-prompt',
    'show-transcript',
    'split',
    'restore',
    'skip',
    'revert',
  ],
  blocked: ['show-prompt', 'refine', 'split', 'skip'],
  running: ['show-changes', 'show-transcript', 'open-worktree', 'refine'],
  'needs-review': ['show-changes', 'approve', 'refine', 'show-transcript', 'restore', 'skip', 'revert'],
  failed: [
    'retry',
    'refine',
    'show-changes',
    'approve',
    'show-transcript',
    'show-prompt',
    'split',
    'restore',
    'skip',
    'revert',
  ],
  skipped: ['retry', 'refine', 'show-changes', 'show-transcript', 'restore', 'revert'],
  done: ['show-changes', 'refine', 'show-transcript', 'revert'],
};

const hasLanded = ({ record }: StoryView): boolean => (record?.landed.length ?? 0) > 0;
const hasKept = ({ record }: StoryView): boolean => record?.kept !== undefined;

/** What an action needs besides the story's state. */
const NEEDS: Partial<Record<StoryAction, (view: StoryView) => boolean>> = {
  run: ({ isQueued }) => !isQueued,
  approve: (view) => workState(view) !== 'failed' || mayOverrule(view.record),
  refine: ({ story }) => !story.skipped,
  retry: ({ story }) => !story.skipped,
  'show-changes': (view) =>
    workState(view) === 'running' || hasLanded(view) || (workState(view) !== 'done' && hasKept(view)),
  'show-transcript': ({ record }) => (record?.attempts.length ?? 0) > 0,
  split: ({ refinement }) => !refinement,
  restore: hasKept,
  revert: (view) => !view.doneOn && hasLanded(view),
};

export function actionsFor(view: StoryView): StoryAction[] {
  return BY_STATE[workState(view)].filter((action) => NEEDS[action]?.(view) ?? true);
}
