import type { WorkingFolder } from '../../session/session';
import { scriptTexts, type Suite } from '../runCheck';

const REMEDY = 'If your test runner writes JUnit files, name them under "testResults" in the config.';

// Each is looked for in a check's command and in the scripts that it runs.
const CAUSES: [RegExp, string][] = [
  [
    /\bNODE_OPTIONS=(?!\S*\$\{?NODE_OPTIONS)/,
    'it replaces NODE_OPTIONS, through which Ralph listens. Add $NODE_OPTIONS to that value',
  ],
  [/\bcargo (?:\S+ )*(?:-q|--quiet)\b/, 'with --quiet, Cargo does not name its tests'],
  [/\bgo test\b.*-json\b/, "Ralph reads Go's plain output, and not that of -json"],
  [/\b(?:docker|podman|tox|nox)\b/, '$& hides the tests from Ralph'],
  [
    /\b(?:deno (?:task )?test|bun test|nextest|gradlew?|dotnet|rspec|ctest|phpunit|ava|karma|jasmine|cypress)\b/,
    'Ralph does not know the output of $&',
  ],
];

/** For checks in which Ralph has counted no test. `failures` are those that pass only when it does not try. */
export function whyUncounted(
  place: WorkingFolder,
  suite: Suite,
  failures: ReadonlyMap<string, string>,
): string {
  const causes = [...suite.keys()].flatMap((command) => {
    const text = scriptTexts(place, [command]).join('\n');
    const [pattern, cause] = CAUSES.find(([each]) => each.test(text)) ?? [];
    const why = failures.has(command)
      ? `it fails when Ralph does, with "${failures.get(command) ?? ''}"`
      : pattern && cause?.replace('$&', () => pattern.exec(text)?.[0] ?? '');
    return why ? `Ralph cannot count the tests in "${command}", because ${why}.` : [];
  });
  const lead =
    causes.join(' ') ||
    'Ralph cannot count the tests in these checks, because none of them has started a test runner that it knows.';
  return `${lead} So no test can prove a story. ${REMEDY}`;
}
