/** Finds checks and git hooks whose program is missing, without running them. */
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import which from 'which';
import { missingProgramIn } from '../../../agents/choose';
import type { RalphError } from '../../../base/errors';
import type { Checkout } from '../../../git/checkout';
import { hooksIn, readGitConfig } from '../../../git/config';
import { scriptsIn, scriptsRunBy } from '../../../workspace/checks';
import { readText } from '../../../workspace/files';
import type { Settings } from '../../../workspace/settings';
import { cannotStartError } from '../../session/programNotFound';
import type { WorkingFolder } from '../../session/session';
import type { ProjectContext } from '../../store/journal';
import type { GitHook } from '../../worktrees/gitHooks';
import { lendsCheckout } from '../../worktrees/worktrees';

const SETS_PATH =
  /\bPATH=|^\s*(?:\.|source) (?!.*husky)|\bcommand -v\b|\bwhich\b|^\s*(?:function )?\w+\s*\(\)/m;

/** It passes over whatever it cannot be sure of. */
function programMissingIn(script: string, { root, folder }: WorkingFolder): string | undefined {
  if (SETS_PATH.test(script)) return undefined;
  const scripts = scriptsIn(readText(join(folder, 'package.json')));
  const texts = [script, ...[...scriptsRunBy(scripts, script)].map((name) => scripts[name] ?? '')];
  const path = [folder, root].map((each) => join(each, 'node_modules/.bin')).join(delimiter);
  // Yarn can run packages that are in no folder.
  const isInPackages = (program: string): boolean =>
    existsSync(join(root, '.pnp.cjs')) || which.sync(program, { nothrow: true, path }) !== null;
  return texts
    .flatMap((text) => text.replaceAll('\\\n', ' ').split('\n'))
    .filter((line) => !/^\s|\|\||['"`(]/.test(line))
    .flatMap((line) => line.split('&&'))
    .map((step) => missingProgramIn(step.trim().replace(/^(?:exec|npx --no(?:-install)?(?: --)?) /, '')))
    .find(
      (program) =>
        program !== undefined &&
        !/^(?:fi|done|esac|then|else|elif|do|return|local|shift|printf|test|true|false|pwd)$/.test(program) &&
        !isInPackages(program),
    );
}

/** The commit hooks that seem to lack a program. Husky's own hooks only start the scripts above them. */
export async function hooksThatCannotStart(checkout: Checkout): Promise<Map<GitHook, string>> {
  const { hooksDir } = await readGitConfig(checkout);
  const place = { root: checkout.root, folder: checkout.root };
  const hooks = (['pre-commit', 'commit-msg'] as const).filter((name) => hooksIn(hooksDir).includes(name));
  return new Map(
    hooks.flatMap((name) => {
      const script = readText(join(basename(hooksDir) === '_' ? dirname(hooksDir) : hooksDir, name)) ?? '';
      const interpreter = /^#!\s*(?:\S*env\s+)?(\S+)/.exec(script)?.[1] ?? 'sh';
      const program =
        missingProgramIn(interpreter) ??
        (interpreter.endsWith('sh') ? programMissingIn(script, place) : undefined);
      return program ? [[name, program] as const] : [];
    }),
  );
}

/** What `doctor` can tell beforehand. A worktree gets its packages later, so there only the programs count that would install them. */
export async function missingPrograms(
  { project, journal }: ProjectContext,
  { settings }: { settings: Settings },
  checks: readonly string[],
): Promise<RalphError[]> {
  const hooks = settings.commit ? await hooksThatCannotStart(journal.checkout) : [];
  const declares = /"(?:devD|d)ependencies"/.test(readText(join(project.folder, 'package.json')) ?? '');
  const getsPackages =
    !lendsCheckout(settings) && (settings.worktree.setup ? settings.worktree.setup.length > 0 : declares);
  const missingIn = (command: string): string | undefined =>
    getsPackages ? missingProgramIn(command) : programMissingIn(command, project);
  const found = [
    ...(settings.baseline === 'stop' ? checks : []).map(
      (command) => [`The check "${command}"`, missingIn(command)] as const,
    ),
    ...[...(getsPackages ? [] : hooks)].map(([name, program]) => [`The ${name} hook`, program] as const),
  ];
  return found.flatMap(([what, program], index) =>
    program && found.findIndex(([, other]) => other === program) === index
      ? cannotStartError(what, program)
      : [],
  );
}
