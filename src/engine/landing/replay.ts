import { listed } from '../../base/text';
import { git } from '../../git/git';
import type { Range } from '../../git/history';
import { nulSplit } from '../../git/paths';
import { combineWithRecords } from './candidate';
import { commitAsUser } from './commit';
import type { StoryPlace } from './openStory';

/** Makes commits again on top of another, as `git rebase` does. `check` says why one of them must not stand. */
export async function replay(
  place: Omit<StoryPlace, 'target'>,
  { from, to }: Range,
  onto: string,
  check: (commit: string) => Promise<string | undefined>,
): Promise<{ commit: string } | { obstacle: string; isConflict: boolean }> {
  const { session } = place;
  const format = '--format=%H%n%an%n%ae%n%aI%n%B';
  const log = await git(session.project.root, [
    'log',
    '-z',
    '--reverse',
    '--first-parent',
    format,
    to,
    `^${from}`,
    `^${onto}`,
    '--',
  ]);
  let commit = onto;
  for (const entry of nulSplit(log)) {
    const [id = '', GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, ...message] = entry.split('\n');
    const { candidate, conflicts } = await combineWithRecords(place, {
      bases: [`${id}^`],
      ours: commit,
      theirs: id,
    });
    if (conflicts.length > 0)
      return { obstacle: `Both branches changed ${listed(conflicts)}.`, isConflict: true };
    if (candidate.changes.length === 0) continue;
    const failure = await check(candidate.commit);
    if (failure) return { obstacle: `With both branches together: ${failure}`, isConflict: false };
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE };
    ({ commit } = await commitAsUser(
      session,
      { candidate, name: id.slice(0, 7) },
      candidate.tree,
      message.join('\n'),
      author,
    ));
  }
  return { commit };
}
