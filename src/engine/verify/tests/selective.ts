/** Checks that answer from a cache, or run only what a change touches. Their tests come and go. */
import { scriptsRunBy } from '../../../workspace/checks';
import type { CheckOutput } from '../runCheck';

const SAYS_SO =
  /cache hit|FULL TURBO|No tasks were (?:run|executed)|\[(?:local|remote) cache\]|outputs match the cache|from (?:the )?cache|\b(?:UP-TO-DATE|FROM-CACHE)\b|Already fresh|related to (?:changed files|files changed)/i;
const ASKS_FOR_IT =
  /\b(?:turbo|nx|lerna|wireit|moon|bazel)\b|--(?:changed|onlyChanged|changedSince|findRelatedTests|testmon|picked)\b|\bvitest related\b/;

export function isSelective(
  scripts: Record<string, string>,
  command: string,
  { output, isCutShort, tests }: CheckOutput,
): boolean {
  // Code under test can print anything, but only once a runner has started.
  if (isCutShort) return false;
  if (tests.length === 0 && SAYS_SO.test(output)) return true;
  return [command, ...[...scriptsRunBy(scripts, command)].map((name) => scripts[name] ?? '')].some((text) =>
    ASKS_FOR_IT.test(text),
  );
}
