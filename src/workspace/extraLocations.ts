import picomatch from 'picomatch';

/** Matches the extra locations that the user has set, as globs. */
export function locationMatcher(globs: readonly string[]): (path: string) => boolean {
  const patterns = globs.filter(Boolean);
  return patterns.length > 0 ? picomatch(patterns, { dot: true, nocase: true }) : () => false;
}
