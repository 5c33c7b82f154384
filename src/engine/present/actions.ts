/** What the user can do with a story. The tree, its quick pick and CodeLens all offer these. */
import type { StoryView } from './stories';

const isOpen = ({ state }: StoryView): boolean => state !== 'done' && state !== 'running';
const isStuck = ({ state, record }: StoryView): boolean =>
  state === 'failed' || (state === 'needs-review' && record?.awaits === 'work');
const hasLanded = ({ record }: StoryView): boolean => (record?.landed.length ?? 0) > 0;
const hasKept = (view: StoryView): boolean => isOpen(view) && view.record?.kept !== undefined;

/** When each action applies, the likeliest action first. */
const ACTIONS = {
  run: ({ state, isQueued }) => state === 'pending' && !isQueued,
  approve: ({ state }) => state === 'needs-review',
  reject: ({ state, record }) => state === 'needs-review' && record?.awaits !== 'start',
  retry: (view) => isStuck(view) || (view.state === 'skipped' && !view.story.skipped),
  'retry-with-note': ({ state }) => state === 'failed',
  'show-changes': (view) => hasLanded(view) || hasKept(view),
  'show-transcript': ({ record }) => (record?.attempts.length ?? 0) > 0,
  'show-prompt': isOpen,
  split: ({ state }) => ['failed', 'pending', 'blocked'].includes(state),
  restore: hasKept,
  skip: (view) => isOpen(view) && view.state !== 'skipped',
  revert: (view) => view.state !== 'running' && !view.doneOn && hasLanded(view),
} satisfies Record<string, (view: StoryView) => boolean>;

export type StoryAction = keyof typeof ACTIONS;

export function actionsFor(view: StoryView): StoryAction[] {
  return (Object.keys(ACTIONS) as StoryAction[]).filter((action) => ACTIONS[action](view));
}
