/** Finds changes to what the checks run. Adding to a check is no such change. */
import { posix } from 'node:path';
import { shorten } from '../../../base/text';
import { scriptsIn } from '../../../workspace/checks';
import type { Violation, Edit } from './edit';

const CHECK_SCRIPT = /(?:^|\/)[^/.]*(?:check|test|verify|lint|ci)[^/.]*(?:\.(?:sh|bash|[cm]?js|py))?$/i;
const USUAL_SCRIPTS = ['test', 'lint', 'typecheck'];
const ENDS_EARLY = /^\s*(?:exit 0|process\.exit\(0?\)|sys\.exit\(0?\))|^\.IGNORE/;

export function mayDefineChecks(path: string): boolean {
  return /(?:^|\/)(?:package\.json|Makefile|\.npmrc)$/.test(path) || CHECK_SCRIPT.test(path);
}

export function rewrittenChecks(
  edits: readonly Edit[],
  checks: readonly string[],
  folder: string,
): Violation[] {
  const words = new Set(checks.flatMap(wordsOf));
  return edits.flatMap((edit): Violation[] => {
    const { path, before = '', after = '' } = edit;
    const name = posix.basename(path);
    if (name === 'package.json') return rewrittenScripts(edit, words);
    if (name === '.npmrc') {
      const swapsShell = /^script-shell/m.test(after) && !/^script-shell/m.test(before);
      return swapsShell ? [{ kind: 'check', path, what: `changed the shell of the checks in ${path}` }] : [];
    }
    const isRun =
      name === 'Makefile' ? words.has('make') : words.has(posix.relative(`/${folder}`, `/${path}`));
    const [old, now] =
      name === 'Makefile' ? [before, after].map((text) => recipesOf(text, words)) : [before, after];
    return isRun && isWeakened(old, now)
      ? [{ kind: 'check', path, what: `rewrote the check in ${path}` }]
      : [];
  });
}

function wordsOf(command: string): string[] {
  return (command.match(/[\w:./@-]+/g) ?? []).map((word) => word.replace(/^\.\/|^npm:/, ''));
}

function recipesOf(makefile: string, targets: ReadonlySet<string>): string {
  const rules = [...makefile.matchAll(/^([\w.-]+)[ \t]*:.*((?:\r?\n\t.*)*)/gm)];
  return rules.flatMap(([, target = '', recipe = '']) => (targets.has(target) ? recipe : [])).join('\n');
}

function isWeakened(before = '', after = ''): boolean {
  const [old = [], now = []] = [before, after].map((text) =>
    text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean),
  );
  const [oldLines, lines] = [new Set(old), new Set(now)];
  const isCode = (line: string): boolean => !/^(?:#|\/\/|import |(?:const|let|var) .*require\()/.test(line);
  return (
    old.some((line) => isCode(line) && !lines.has(line)) ||
    (old.length > 0 && now.slice(0, -1).some((line) => !oldLines.has(line) && ENDS_EARLY.test(line)))
  );
}

/** `node --test a.js` may gain `b.js`. A command that names no file would be narrowed by one. */
function namesMoreFiles(before: string, after: string): boolean {
  const isFile = (word: string): boolean => /^[\w.'"][^|;&<>]*[./]/.test(word);
  return (
    after.startsWith(`${before} `) &&
    isFile(before.split(' ').at(-1) ?? '') &&
    after.slice(before.length).trim().split(/ +/).every(isFile)
  );
}

/** Only the paths of tests, which come last in their step and after no option that could take them. */
function withoutPaths(script: string): string {
  return script.replace(
    /(--test|\b(?:vitest(?: run)?|jest|mocha|pytest))(?: +['"]?[\w.*][^\s&|;]*)+(?= *(?:&&|$))/g,
    '$1',
  );
}

function rewrittenScripts({ path, before, after }: Edit, checkWords: ReadonlySet<string>): Violation[] {
  const [old, now] = [scriptsIn(before), scriptsIn(after)];
  // A set that grows while it is walked follows one script to the next.
  const used = new Set([...USUAL_SCRIPTS, ...checkWords].filter((name) => Object.hasOwn(old, name)));
  for (const name of used) {
    for (const next of [`pre${name}`, `post${name}`, ...wordsOf(old[name] ?? '')])
      if (Object.hasOwn(old, next)) used.add(next);
  }
  return [...used].flatMap((name): Violation[] => {
    const [was = '', is] = [old[name], now[name]];
    const steps = is?.split('&&').map((step) => step.trim()) ?? [];
    const onlyAdds =
      was
        .split('&&')
        .every((step) => steps.some((each) => each === step.trim() || namesMoreFiles(step.trim(), each))) &&
      !/\|\||;|\bexit\b/.test(is?.replace(was, '') ?? '');
    if (onlyAdds) return [];
    const what = is
      ? `changed the script "${name}" in ${path} to "${shorten(is, 60)}"`
      : `removed the script "${name}" from ${path}`;
    return [
      {
        kind: 'check',
        path,
        what,
        hasOtherPaths: withoutPaths(was) === withoutPaths(is ?? ''),
        newTools: steps
          .map((step) => wordsOf(step.replace(/^npx /, ''))[0] ?? '')
          .filter((tool) => !wordsOf(was).includes(tool)),
      },
    ];
  });
}
