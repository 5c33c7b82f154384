/** Checks that answer from a cache, or run only what a change touches. Their tests come and go. */
import { posix } from 'node:path';
import { scriptsIn, scriptsRunBy } from '../../../workspace/checks';
import type { CheckOutput } from '../runCheck';
import type { StoryFiles } from '../storyFiles';

const SAYS_SO =
  /cache hit|FULL TURBO|No tasks were (?:run|executed)|\[(?:local|remote) cache\]|outputs match the cache|from (?:the )?cache|\b(?:UP-TO-DATE|FROM-CACHE)\b|Already fresh|related to (?:changed files|files changed)/i;
const ASKS_FOR_IT =
  /\b(?:turbo|nx|lerna|wireit|moon|bazel)\b|--(?:changed|onlyChanged|changedSince|findRelatedTests|testmon|picked)\b|\bvitest related\b/;

export async function isSelective(
  files: StoryFiles,
  folder: string,
  command: string,
  { output, isCutShort, tests }: CheckOutput,
): Promise<boolean> {
  // Code under test can print anything, but only once a runner has started.
  if (isCutShort) return false;
  if (tests.length === 0 && SAYS_SO.test(output)) return true;
  // The scripts from before the story count, which an agent cannot have changed.
  const manifest = posix.join(folder, 'package.json');
  const scripts = scriptsIn(files.has(manifest) ? await files.before(manifest) : files.after(manifest));
  return [command, ...[...scriptsRunBy(scripts, command)].map((name) => scripts[name] ?? '')].some((text) =>
    ASKS_FOR_IT.test(text),
  );
}
