// Gets what the tests need, then runs them. Arguments go to vitest.
import { findEditor } from '../test/support/editor/findEditor.mjs';
import { run, runNpm } from './run.mjs';

function warnOfSkippedEditor(reason) {
  const rule = '!'.repeat(80);
  console.error(`\n${rule}\nTHE EDITOR TESTS ARE SKIPPED. ${reason}\n${rule}\n`);
}

const vitestArgs = process.argv.slice(2);
const env = { ...process.env };

// The lockfile lists OpenCode's Linux builds only. `npm ci` refuses that; this adds what is missing.
run(process.execPath, ['scripts/ensure-installed.mjs', 'test/agents/clis', 'install', '--no-save']);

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
  vitestArgs.unshift('--project=headless');
  warnOfSkippedEditor(error.message);
  // Again at the end, where the summary would otherwise look like a full pass.
  process.on('exit', () => warnOfSkippedEditor(error.message));
}

runNpm(['run', 'package']);
run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...vitestArgs], { env });
