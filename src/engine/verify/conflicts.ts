import { hasProblem } from '../../base/errors';
import { listed } from '../../base/text';
import { keepChanges, undoChanges } from '../checkout/keep';
import type { AttemptRecord } from '../protocol/storyRecord';
import type { Gate } from './gates';
import { StoryFiles } from './storyFiles';
import { isCode } from './tests/testSide';

const MARKER = /^(?:<{7} |>{7} |={7}\r?$)/gm;

/** Work with markers in it is set aside, and built again. Only the first such round is free. */
export function conflictsAreSettled(attempts: readonly AttemptRecord[]): Gate {
  return async (submission) => {
    const conflicts = attempts.flatMap(({ end }) => (end?.failure?.isConflict ? end.failure : []));
    if (conflicts.length === 0) return {};
    const { checkout, candidate } = submission;
    const files = StoryFiles.of(submission);
    const marked: string[] = [];
    for (const { path } of files.changes) {
      const markers =
        files
          .after(path)
          ?.match(MARKER)
          ?.filter(
            (marker) =>
              !marker.startsWith('=') ||
              isCode(path) ||
              conflicts.some(({ reason }) => reason.includes(path)),
          ).length ?? 0;
      if (markers > 0 && markers > ((await files.before(path))?.match(MARKER)?.length ?? 0))
        marked.push(path);
    }
    if (marked.length === 0) return {};
    const kept = await keepChanges(checkout, 'backup', candidate.changes);
    await undoChanges(checkout, candidate.changes, kept);
    const isConflict = !conflicts.some((failure) => hasProblem(failure, 'markers-left'));
    const detail = `Your earlier work has been taken out of the tree. "git show ${kept.ref}" shows it.`;
    const reason = `The agent left conflict markers in ${listed(marked)}, so the story is built again on top of the newest commit.`;
    return {
      objection: {
        is: 'failed',
        failure: { reason, detail, isConflict, problems: [{ code: 'markers-left' }] },
      },
    };
  };
}
