/** Finds a project's own checks, for a run that names none. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import picomatch from 'picomatch';
import { unlessMissing } from '../base/errors';
import { readText } from './files';
import { isInstalled, packageManager } from './lockfiles';
import { pythonChecks } from './pythonChecks';

// Of each group, the first script that exists. Quick checks come first.
const SCRIPT_GROUPS = [['typecheck', 'type-check', 'check-types', 'tsc'], ['lint'], ['build'], ['test']];

export function detectChecks(folder: string, root = folder): string[] {
  const names = new Set(unlessMissing(() => readdirSync(folder)));
  const wrapper = (name: string): string | false =>
    names.has(name) && (process.platform === 'win32' ? name : `./${name}`);
  const has = (pattern: RegExp): boolean => [...names].some((name) => pattern.test(name));
  const scripts = names.has('package.json') ? scriptChecks(folder, root) : [];
  const found = [
    ...scripts,
    ...(scripts.length === 0 && has(/^deno\.jsonc?$/) ? [denoCheck(folder)] : []),
    ...(names.has('Cargo.toml') ? ['cargo test'] : []),
    ...(names.has('go.mod') ? ['go vet ./...', 'go test ./...'] : []),
    ...pythonChecks(folder),
    ...(names.has('pom.xml')
      ? [`${wrapper('mvnw') || 'mvn'} test`]
      : has(/^(?:build|settings)\.gradle(?:\.kts)?$/)
        ? [`${wrapper('gradlew') || 'gradle'} test`]
        : []),
    ...(has(/\.(?:slnx?|[cf]sproj)$/) ? ['dotnet test'] : []),
    ...(names.has('.rspec') ||
    (names.has('spec') && /\brspec\b/.test(readText(join(folder, 'Gemfile')) ?? ''))
      ? [names.has('Gemfile') ? 'bundle exec rspec' : 'rspec']
      : []),
    ...(names.has('CMakeLists.txt') ? cmakeChecks(folder) : []),
  ];
  // A Makefile beside another build system mostly wraps it, and serves where that is not installed.
  const make = names.has('Makefile') ? makeChecks(folder) : [];
  const isUsable = (command: string): boolean =>
    /^\.|^(?:npm|pnpm|yarn|bun|corepack) /.test(command) || isInstalled(command.split(' ')[0] ?? '');
  return make.length > 0 && !found.some(isUsable) ? make : found;
}

/** A script, and every one that it leads to. */
export function scriptsRunBy(scripts: Record<string, string>, command: string): Set<string> {
  const run = new Set<string>();
  const follow = (text: string): void => {
    const called = text
      .split(/&&|\|\||[;|]/)
      .filter((step) =>
        /\b(?:npm|pnpm|yarn|bun|run-[ps]|npm-run-all2?|concurrently|node --run)\b/.test(step),
      );
    for (const word of called.flatMap((step) => step.match(/[\w:.*-]+/g) ?? [])) {
      const isCalled = picomatch(word.replace(/^(?:npm|pnpm|yarn):/, ''));
      const names = Object.keys(scripts).filter((name) => !run.has(name) && isCalled(name));
      for (const name of names
        .flatMap((each) => [`pre${each}`, each, `post${each}`])
        .filter((each) => Object.hasOwn(scripts, each))) {
        run.add(name);
        follow(scripts[name] ?? '');
      }
    }
  };
  follow(command);
  return run;
}

function scriptChecks(folder: string, root: string): string[] {
  const scripts = scriptsIn(readText(join(folder, 'package.json')));
  const names = SCRIPT_GROUPS.flatMap((group) => group.find((name) => Object.hasOwn(scripts, name)) ?? []);
  const stepsOf = (name: string): string[] => (scripts[name] ?? '').split('&&').map((step) => step.trim());
  // Nothing runs twice: a script that another one includes is left to that one.
  const includes = (outer: string, inner: string): boolean => {
    const run = scriptsRunBy(scripts, `npm run ${outer}`);
    const steps = [...run].flatMap(stepsOf);
    return (
      run.has(inner) ||
      (names.indexOf(outer) > names.indexOf(inner) && stepsOf(inner).every((step) => steps.includes(step)))
    );
  };
  const manager = names.length > 0 ? packageManager(folder, root) : '';
  return (
    names
      .filter(
        (name) =>
          !names.some(
            (other) =>
              other !== name &&
              includes(other, name) &&
              (names.indexOf(other) > names.indexOf(name) || !includes(name, other)),
          ),
      )
      // "bun test" is Bun's own runner, not the script.
      .map((name) => (name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`))
  );
}

function denoCheck(folder: string): string {
  const config = parse(readText(join(folder, 'deno.json')) ?? readText(join(folder, 'deno.jsonc')) ?? '') as
    { tasks?: { test?: unknown } } | undefined;
  return config?.tasks?.test ? 'deno task test' : 'deno test';
}

function cmakeChecks(folder: string): string[] {
  const hasTests = /enable_testing|include\s*\(\s*CTest|add_test/i.test(
    readText(join(folder, 'CMakeLists.txt')) ?? '',
  );
  return [
    'cmake -S . -B build && cmake --build build',
    ...(hasTests ? ['ctest --test-dir build --output-on-failure'] : []),
  ];
}

export function scriptsIn(packageJson: string | undefined): Record<string, string> {
  const manifest = parse(packageJson?.replace(/^\uFEFF/, '') ?? '') as { scripts?: object } | undefined;
  const entries = Object.entries(manifest?.scripts ?? {}) as [string, unknown][];
  const isReal = (entry: [string, unknown]): entry is [string, string] =>
    typeof entry[1] === 'string' && entry[1].trim() !== '' && !/no tests? specified/i.test(entry[1]);
  return Object.fromEntries(entries.filter(isReal));
}

function makeChecks(folder: string): string[] {
  const makefile = readText(join(folder, 'Makefile')) ?? '';
  const targets = ['lint', 'test', 'check'].filter((target) =>
    new RegExp(`^${target}\\s*:(?!=)`, 'm').test(makefile),
  );
  return targets
    .filter((target) => target !== 'check' || !targets.includes('test'))
    .filter((target) => target !== 'lint' || !/^test\s*:.*\blint\b/m.test(makefile))
    .map((target) => `make ${target}`);
}

/** pytest and unittest exit 5 when they find no tests. That proves nothing, and is no failure. */
export function ranNoTests(command: string, exitCode: number | undefined): boolean {
  return exitCode === 5 && /\b(?:pytest|unittest)\b/.test(command);
}
