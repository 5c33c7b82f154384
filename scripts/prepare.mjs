// Builds after `npm install`, before `npm pack`, and when npm installs Ralph from a git URL.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run, runNpm } from './run.mjs';

// For a global install from git, npm passes --global on to the clone and so installs none of its build tools.
if (!existsSync(join(ROOT, 'node_modules', 'esbuild'))) {
  runNpm(['ci', '--include=dev', '--ignore-scripts', '--global=false', '--location=project', '--prefix=.']);
}
run(process.execPath, ['esbuild.mjs']);
