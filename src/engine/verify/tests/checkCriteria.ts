import type { Submission } from '../gates';
import { scriptTexts } from '../runCheck';

/** Criteria such as "Typecheck passes", which ask for nothing but a check. */
const KINDS: [asked: RegExp, done: RegExp][] = [
  [
    /type[ -]?check\w*|typescript|types?|tsc|mypy|pyright/,
    /type-?check|check-?types|\b(?:(?:vue-)?tsc|tsgo|mypy|pyright|svelte-check|next build|cargo|go|mvn|gradlew?|dotnet)\b/,
  ],
  [/(?:es)?lint\w*|ruff|clippy/, /lint|\b(?:ruff|flake8|biome|clippy|vet|xo|standard)\b/],
  [/build\w*|compil\w+/, /\b(?:build|compile|tsc|cargo|go|mvn|gradlew?|dotnet)\b/],
  [/tests?|suite|pytest|vitest|jest/, /test|\b(?:jest|mocha|spec|rspec|tox)\b/],
  [/format\w*|prettier/, /format|prettier|\bfmt\b/],
  [/checks?|gates?|ci/, /./],
];
const OUTCOME =
  /\b(?:pass\w*|succe\w+|green|clean\w*|compiles|builds|(?:no|without|zero)\b.*\b(?:errors?|warnings?|failures?)|exits?)\b/;
const FILLER =
  /\b(?:pass\w*|succe\w+|green|clean\w*|no|without|zero|errors?|warnings?|failures?|exits?|with|0|all|the|and|are|is|must|should|still|existing|new|old|unit|project|code|app|quality|runs?|npm|pnpm|yarn|npx|cargo|go|continues?|to|has|there|stays?|remains?)\b/g;

/** What a check has to be to show it. Undefined for a criterion that asks for more. */
export function checksAskedFor(criterion: string): RegExp[] | undefined {
  let text = criterion.toLowerCase();
  if (!OUTCOME.test(text)) return undefined;
  const wanted = KINDS.flatMap(([asked, done]) => {
    const before = text;
    text = text.replace(new RegExp(`\\b(?:${asked.source})\\b`, 'g'), ' ');
    return text === before ? [] : done;
  });
  return wanted.length > 0 && !/[\p{L}\p{N}]/u.test(text.replace(FILLER, '')) ? wanted : undefined;
}

/** The checks that show it, which are none if the project lacks one. Undefined for a criterion that asks for more. */
export function checksThatShow({ evidence, place }: Submission, criterion: string): string[] | undefined {
  const passed = evidence.checks.flatMap(({ command, outcome }) => (outcome === 'passed' ? command : []));
  const quoted = passed.filter((command) => criterion.includes(command));
  const rest = quoted.reduce((text, command) => text.replace(command, 'checks'), criterion);
  if (quoted.length > 0 && checksAskedFor(rest)?.length === 1) return quoted;
  const found = checksAskedFor(criterion)?.map((kind) =>
    passed.find((command) => kind.test(scriptTexts(place.worktree, [command]).join('\n'))),
  );
  return found && (found.every((command) => command !== undefined) ? [...new Set(found)] : []);
}
