/** The words that PRDs use for states, priorities and commands, in Markdown and JSON alike. */
import type { Located, ReaderFinding } from './model';

/** Drops case and punctuation, so that `in_progress`, `In Progress` and `inProgress` are one word. */
export function bareWord(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function wordTable<T extends string>(groups: Record<T, string>): Map<string, T> {
  const entries = Object.entries(groups) as [T, string][];
  return new Map(
    entries.flatMap(([meaning, words]) =>
      words
        .trim()
        .split(/\s+/)
        .map((word) => [bareWord(word), meaning] as const),
    ),
  );
}

const STATUS_WORDS = wordTable({
  done: `done complete completed finished passed passing pass passes implemented closed resolved shipped
    merged verified delivered fixed success succeeded`,
  open: `open pending todo not-started new ready backlog planned draft queued proposed incomplete not-done
    in-progress active started doing wip running working partial partially-complete review in-review
    needs-review testing failed failing fail error not-implemented unstarted waiting approved ready-for-dev
    blocked`,
  skipped: 'skip skipped cancelled canceled wontfix wont-do dropped deferred obsolete abandoned on-hold',
});

export function statusOf(word: string): 'open' | 'done' | 'skipped' | undefined {
  return STATUS_WORDS.get(bareWord(word));
}

/** Writes `word` in the letter case of `model`. */
export function inCaseOf(model: string, word: string): string {
  if (/^\P{Ll}*\p{Lu}\P{Ll}*$/u.test(model)) return word.toUpperCase();
  return /^\p{Lu}/u.test(model) ? word.charAt(0).toUpperCase() + word.slice(1) : word;
}

const PRIORITY_WORDS = wordTable({
  0: 'critical blocker urgent highest',
  1: 'high must must-have',
  2: 'medium med normal should should-have',
  3: 'low could could-have nice-to-have',
  4: 'lowest trivial optional',
});

/** Reads `2`, `P1`, `High` or `P0 (critical)`. Lower comes first. */
export function priorityOf(text: string): number | undefined {
  const number = /^\W{0,8}?p?(-?\d{1,15}(?:\.\d+)?)\b/i.exec(text)?.[1];
  const rank =
    number ?? PRIORITY_WORDS.get(bareWord(text)) ?? PRIORITY_WORDS.get(bareWord(text.split(' ')[0] ?? ''));
  return rank === undefined ? undefined : Number(rank);
}

const BOOLEAN_WORDS = wordTable({ yes: 'true yes y 1 required', no: 'false no n 0 none null' });

export function booleanOf(text: string): boolean | undefined {
  const meaning = text.trim() === '' ? 'no' : BOOLEAN_WORDS.get(bareWord(text));
  return meaning && meaning === 'yes';
}

/** Anything but a plain no asks for the user: a review too many costs less than one that is missed. */
export function humanReviewOf(text: string): 'before' | 'after' | undefined {
  if (bareWord(text) === 'before') return 'before';
  return booleanOf(text) === false ? undefined : 'after';
}

const PROGRAMS = new Set(
  `npm npx pnpm pnpx yarn bun bunx deno node tsc tsx eslint prettier biome vitest jest mocha playwright
  cypress turbo nx cargo rustc go gofmt golangci-lint python python3 pytest uv uvx poetry pipenv tox nox ruff
  mypy pyright black flake8 make cmake ctest just task mise mvn gradle dotnet swift xcodebuild flutter dart
  mix bundle rake rspec ruby php composer phpunit bash sh zsh shellcheck docker git grep rg test curl cd zig
  bazel terraform true false`.split(/\s+/),
);

/** Tells `npm test` from "All tests pass", for fields that hold commands in some PRDs and prose in others. */
export function looksLikeCommand(text: string): boolean {
  const [program = '', next = ''] = text
    .trim()
    .replace(/^(?:[A-Z_]+=\S* +)+/, '')
    .split(/\s+/, 2);
  if (/^(?:sure|to|the|that|a|an|all|back|it)$/.test(next)) return false;
  if (/\s(?:passes|succeeds|must|should)\b/.test(text.replace(/"[^"]*"|'[^']*'/g, ''))) return false;
  return PROGRAMS.has(program) || /^(?:\.{1,2}|\.venv|bin|scripts|vendor)\/[\w./-]+$/.test(program);
}

export function unknownStatus({ value, span }: Located): ReaderFinding {
  const message = `Ralph does not know the status "${value}" and treats the story as pending. Write "done" if it is done.`;
  return { rule: 'unknown-status', span, message };
}
