/** Finds work that gets past the compiler or the linter by asking less of it. */
import { posix } from 'node:path';
import type { StoryFiles } from '../storyFiles';
import { isCode } from '../tests/testSide';

const FILE_WIDE = new RegExp(
  String.raw`^[ \t]*(?://+|/\*+|\*)[ \t]*(@ts-nocheck|(?:es|ox)lint-disable(?!-)|eslint\s[^*]*(?:off|\b0)\b|biome-ignore-all|deno-lint-ignore-file|lint:file-ignore)|` +
    String.raw`^#[ \t]*((?:ruff|flake8):\s*noqa|mypy:\s*(?:ignore|disable|allow)[\w-]*|pylint:\s*(?:skip-file|disable)|type:\s*ignore|pyright:\s*(?:basic|\w+=false)|rubocop:disable all)|` +
    String.raw`^(#!\[allow\(|//nolint(?=.*\s+package ))`,
  'gm',
);
const TOOL_CONFIG =
  /^(?:[tj]sconfig.*\.json|\.eslintrc.*|eslint\.config\.\w+|biome\.jsonc?|\.oxlintrc\.json|\.?ruff\.toml|\.flake8|\.?mypy\.ini|pyrightconfig\.json|\.?pylintrc|\.golangci\.\w+)$/;
const IGNORE_LIST = /^\.(?:eslint|prettier|stylelint)ignore$/;
const SHARED_CONFIG = /^(?:pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$/;
const TOOL_SECTION =
  /^\[(?:tool\.|workspace\.)?(?:ruff|mypy|pyright|pylint|flake8|lints)[^]*?(?=^\[[a-z[]|$(?![^]))/gm;

// These read a config without its quotes and spaces.
const STRICTER =
  /\b(?:strict\w*|no(?!Emit\b|Check\b)[A-Z]\w+|checkJs|exactOptionalPropertyTypes|(?:disallow|warn|check)_\w+)[:=]true\b|[\w@/-]+[:=]\[?(?:error|deny|forbid|2)\b|\b(?:recommended|strict)\w*\b(?![:=])/gi;
const LOOSER =
  /\b(?:strict\w*|no(?!Emit\b|Check\b)[A-Z]\w+|checkJs|recommended|enabled|(?:disallow|warn|check)_\w+)[:=]false\b|\b(?:noCheck|allow(?:Unreachable|Unused)\w+|suppress\w+|ignore_errors)[:=]true\b|[\w@/-]+[:=]\[?(?:off|warn|allow|none|0)\b/gi;
const EXEMPTS = /(?:exclude|ignores?|ignorePatterns|disable)[:=(]\(?(?:\[([^\]]*)|(.*(?:\n-.*)*))/gi;
const INCLUDES = /\b(?:include|select)[:=]\[([^\]]*)/g;
// Leaving these out asks no less of any code that a person has written.
const GENERATED = /^\W*(?:node_modules|dist|build|out|coverage|\.?venv)\W*$/;

/** Each completes "The agent …". */
export function loosenedChecks(files: StoryFiles): string[] {
  const found: string[] = [];
  // A file that has moved brings along what it had.
  const moved = new Map(
    files.changes.flatMap(({ path, kind }) => (kind === 'deleted' ? [[posix.basename(path), path]] : [])),
  );
  for (const { path, kind } of files.changes) {
    const name = posix.basename(path);
    const before = (): string | undefined =>
      files.before(kind === 'added' ? (moved.get(name) ?? path) : path);
    if (IGNORE_LIST.test(name)) {
      const [entry] = without(entriesOf(files.after(path)), entriesOf(before()));
      if (entry) found.push(`added ${entry} to ${path}`);
    } else if ((TOOL_CONFIG.test(name) || SHARED_CONFIG.test(name)) && kind !== 'added') {
      const [old = '', now = ''] = [before(), files.after(path)].map((text = '') => settingsIn(name, text));
      const how = kind === 'deleted' ? undefined : loosening(old, now);
      if (how) found.push(`loosened ${path}: ${how}`);
    } else if (isCode(path)) {
      const now = switchesIn(files.after(path));
      const [added] = now.length > 0 ? without(now, switchesIn(before())) : [];
      if (added) found.push(`switched a check off for all of ${path}, with "${added}"`);
    }
  }
  return found;
}

function switchesIn(text = ''): string[] {
  const all = Array.from(text.matchAll(FILE_WIDE), (match) => match.slice(1).find(Boolean) ?? '');
  // One that is switched on again covers only some lines.
  return without(
    all,
    Array.from(text.matchAll(/\b(?:es|ox)lint-enable\b/g), ([word]) => word.replace('enable', 'disable')),
  );
}

function settingsIn(name: string, text: string): string {
  const own = SHARED_CONFIG.test(name) ? (text.match(TOOL_SECTION)?.join('\n') ?? '') : text;
  return own.replace(/^\s*(?:\/\/|#|\/\*).*/gm, '').replace(/["'`\r]|[ \t]+/g, '');
}

function loosening(old: string, now: string): string | undefined {
  const lists = (pattern: RegExp, text: string): string[] =>
    [...text.matchAll(pattern)].flatMap((match) => entriesOf(match[1] ?? match[2]));
  const [added] = without(now.match(LOOSER) ?? [], old.match(LOOSER) ?? []);
  const [removed] = without(
    [...(old.match(STRICTER) ?? []), ...lists(INCLUDES, old)],
    [...(now.match(STRICTER) ?? []), ...lists(INCLUDES, now)],
  );
  const [exempted] = without(lists(EXEMPTS, now), lists(EXEMPTS, old));
  return (
    (added && `it now has ${added}`) ??
    (removed && `${removed} is gone`) ??
    (exempted && `it now leaves out ${exempted}`)
  );
}

function entriesOf(list = ''): string[] {
  return list
    .replace(/^#.*/gm, '')
    .split(/[\s,]+/)
    .filter((entry) => /[\w*]/.test(entry) && !GENERATED.test(entry));
}

/** Each of `others` takes away one. */
function without(all: readonly string[], others: readonly string[]): string[] {
  const left = [...all];
  for (const other of others) if (left.includes(other)) left.splice(left.indexOf(other), 1);
  return left;
}
