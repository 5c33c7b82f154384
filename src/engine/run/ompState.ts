/** For `.omp/prd.json`, other tools read a run's state from a file beside it. */
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Prd } from '../../prd/model';
import { writeText } from '../../workspace/files';
import { ompStatePath } from '../session/managedPaths';
import type { PrdRun } from './context';

/** Keeps the file current. Returns the function that removes it. */
export function publishOmpState({ run, name }: PrdRun, { stories }: Prd): () => void {
  const path = ompStatePath({ prd: name });
  if (!path) return () => undefined;
  const state = {
    active: true,
    iteration: 0,
    current_story: null as string | null,
    completed_stories: stories.filter(({ done }) => done).map(({ id }) => id),
    pending_stories: stories.filter(({ done }) => !done).map(({ id }) => id),
    errors_encountered: [] as string[],
    iterations_with_no_progress: 0,
  };
  const write = (): void =>
    writeText(resolve(run.checkout.root, path), `${JSON.stringify(state, null, 2)}\n`);
  const stopListening = run.journal.listen((event) => {
    if (!('story' in event) || event.prd !== name) return;
    if (event.type === 'attemptStarted') {
      state.iteration++;
      state.current_story = event.story;
    } else if (event.type === 'attemptEnded' && event.failure) {
      state.errors_encountered.push(`${event.story}: ${event.failure.reason}`);
      state.iterations_with_no_progress++;
    } else if (event.type === 'storyDone') {
      state.completed_stories.push(event.story);
      state.pending_stories = state.pending_stories.filter((id) => id !== event.story);
      state.current_story = null;
      state.iterations_with_no_progress = 0;
    }
    write();
  });
  write();
  return () => {
    stopListening();
    removeOmpState(run.checkout.root, name);
  };
}

export function removeOmpState(root: string, prd: string): void {
  const path = ompStatePath({ prd });
  if (path) rmSync(resolve(root, path), { force: true });
}
