// Builds and installs what the chosen tests need, then runs them. Arguments go to vitest.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { findEditor } from '../test/support/editor/findEditor.mjs';
import { findGh } from '../test/support/github/findGh.mjs';
import { ROOT, run, runNpm } from './run.mjs';

const VITEST = 'node_modules/vitest/vitest.mjs';
const vitestArgs = process.argv.slice(2);
const env = { ...process.env };

function chosenTestFiles() {
  const args = [VITEST, 'list', ...vitestArgs, '--filesOnly', '--json'];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' }) || '[]');
}

function warnOfSkippedEditor(reason) {
  const rule = '!'.repeat(80);
  console.error(`\n${rule}\nTHE EDITOR TESTS ARE SKIPPED. ${reason}\n${rule}\n`);
}

async function prepareEditor() {
  try {
    const { kind, version } = await findEditor();
    console.log(`Editor tests use ${kind} ${version}.`);
    // Spares the tests another try at a download that just failed.
    env.RALPH_EDITOR_KIND = kind;
  } catch (error) {
    if (process.env.CI) {
      console.error(error.message);
      process.exit(1);
    }
    vitestArgs.unshift('--project=!editor');
    warnOfSkippedEditor(error.message);
    // Again at the end, where the summary would otherwise look like a full pass.
    process.on('exit', () => warnOfSkippedEditor(error.message));
  }
}

const files = chosenTestFiles();
const sources = files.map(({ file }) => readFileSync(file, 'utf8'));
const mentions = (pattern) => sources.some((source) => pattern.test(source));
const usesEditor = files.some(({ projectName }) => projectName === 'editor');

// The lockfile lists OpenCode's Linux builds only. `npm ci` refuses that; this adds what is missing.
if (usesEditor || mentions(/support\/(?:realAgents|useRealAgent)/))
  run(process.execPath, ['scripts/ensure-installed.mjs', 'test/agents/clis', 'install', '--no-save']);
const install = (name) =>
  run(process.execPath, [
    'scripts/ensure-installed.mjs',
    `test/testRunners/${name}`,
    'ci',
    '--ignore-scripts',
  ]);
if (mentions(/support\/testProjects/)) install('packages');
if (usesEditor || mentions(/support\/viteProject/))
  ['vitest2', 'vitest3', 'vitest4', 'vitest5'].forEach(install);
if (usesEditor || mentions(/support\/github/)) findGh();
if (usesEditor) await prepareEditor();
if (usesEditor || mentions(/ralph\.vsix/)) runNpm(['run', 'package']);
else if (mentions(/support\/(?:sandbox|testProjects|viteProject)/)) run(process.execPath, ['esbuild.mjs']);

run(process.execPath, [VITEST, 'run', ...vitestArgs], { env });
