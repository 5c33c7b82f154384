// Usage: node scripts/ensure-installed.mjs [folder [npm arguments]]
// Runs before anything is installed, so it imports nothing from node_modules.
import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ROOT, runNpm } from './run.mjs';

const [relativeFolder = '.', ...npmArgs] = process.argv.slice(2);
const folder = resolve(ROOT, relativeFolder);
const modifiedAt = (path) => statSync(join(folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm writes its hidden lockfile last, so an interrupted install counts as missing.
const installedAt = modifiedAt('node_modules/.package-lock.json');
// `npm install` writes both lockfiles at nearly the same moment, in either order.
const SAME_INSTALL_MS = 2000;

if (modifiedAt('package-lock.json') > installedAt + SAME_INSTALL_MS) {
  console.log(`Installing the packages of ${folder}`);
  runNpm(npmArgs.length > 0 ? npmArgs : ['ci', '--include=dev'], { cwd: folder });
}
