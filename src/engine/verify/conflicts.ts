import { hasProblem } from '../../base/errors';
import { listed } from '../../base/text';
import type { AttemptRecord } from '../protocol/storyRecord';
import { failed, type Gate } from './gates';
import type { StoryFiles } from './storyFiles';
import { isCode } from './tests/testSide';

const MARKER = /^(?:<{7} |>{7} |={7}\r?$)/gm;

/** Work with markers in it is set aside, and built again. Only the first such round is free. */
export function conflictsAreSettled(attempts: readonly AttemptRecord[]): Gate {
  const conflicts = attempts.flatMap(({ end }) => (end?.failure?.isConflict ? end.failure : []));
  return ({ files }) => {
    const marked =
      conflicts.length > 0
        ? markedFiles(files, (path) => conflicts.some(({ reason }) => reason.includes(path)))
        : [];
    if (marked.length === 0) return {};
    const isConflict = !conflicts.some((failure) => hasProblem(failure, 'markers-left'));
    const reason = `The agent left conflict markers in ${listed(marked)}, so the story is built again on top of the newest commit.`;
    return {
      objection: {
        is: 'failed',
        failure: { reason, isConflict, problems: [{ code: 'markers-left' }] },
        startsOver: true,
      },
    };
  };
}

/** A row of equals signs may be a heading's underline, unless the file is code or had a conflict. */
export function markedFiles(files: StoryFiles, hadConflict: (path: string) => boolean): string[] {
  const countIn = (path: string, text = ''): number =>
    text.match(MARKER)?.filter((marker) => !marker.startsWith('=') || isCode(path) || hadConflict(path))
      .length ?? 0;
  return files.changes
    .map(({ path }) => path)
    .filter((path) => countIn(path, files.after(path)) > countIn(path, files.before(path)));
}

/** For work that began with the markers in these files. */
export function holdsNoMarkers(conflicts: readonly string[]): Gate {
  return async ({ files }) => {
    const marked = markedFiles(files, (path) => conflicts.includes(path));
    for (const path of conflicts)
      if (/^(?:<{7}|>{7}) (?:landed-meanwhile|your-work)/m.test((await files.current(path)) ?? ''))
        marked.push(path);
    return marked.length > 0
      ? { objection: failed(`The agent left conflict markers in ${listed([...new Set(marked)])}.`) }
      : {};
  };
}
