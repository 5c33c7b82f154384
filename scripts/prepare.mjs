// Builds after `npm install`, before `npm pack`, and when npm installs Ralph from a git URL.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ROOT, run, runNpm } from './run.mjs';

/**
 * For a global install from git, npm passes --global on to its temporary clone. So it installs none of the
 * build tools there, and links the clone, which it is about to delete, where the package should go.
 */
function repairGlobalGitInstall() {
  const prefix = process.env.npm_config_global_prefix ?? '';
  const home = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'ralph-loop');
  if (
    basename(ROOT).startsWith('git-clone') &&
    existsSync(home) &&
    realpathSync(home) === realpathSync(ROOT)
  ) {
    unlinkSync(home);
    mkdirSync(home);
  }
  if (!existsSync(join(ROOT, 'node_modules', 'esbuild'))) {
    runNpm(['ci', '--include=dev', '--ignore-scripts', '--global=false', '--location=project', '--prefix=.']);
  }
}

repairGlobalGitInstall();
run(process.execPath, ['esbuild.mjs']);
