import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as esbuild from 'esbuild';

const dist = new URL('dist', import.meta.url);

const EDITOR = { extension: 'src/extension/main.ts', server: 'src/server/main.ts' };
const COMMAND = {
  cli: 'src/cli/launch.ts',
  command: 'src/cli/main.ts',
  watchdog: 'src/process/watchdogMain.ts',
};

/** @type {esbuild.BuildOptions} */
const options = {
  absWorkingDir: import.meta.dirname,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  // jsonc-parser's default entry is UMD, whose inner requires escape the bundler.
  mainFields: ['module', 'main'],
  loader: { '.md': 'text' },
  alias: { entities: './src/prd/markdown/noEntities.ts' },
};

/** esbuild escapes strings but not regular expressions. One such character doubles a file's size in memory. */
function inAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * What is imported on demand goes into files of its own, so that the editor's start reads little.
 * esbuild splits only ES modules, and VS Code loads only CommonJS, so each file is converted.
 */
async function buildForTheEditor() {
  const { outputFiles } = await esbuild.build({
    ...options,
    entryPoints: EDITOR,
    format: 'esm',
    splitting: true,
    minify: true,
    write: false,
  });
  const toCommonJs = {
    format: 'cjs',
    platform: 'node',
    target: 'node20',
    minify: true,
    supported: { 'dynamic-import': false },
  };
  mkdirSync(dist, { recursive: true });
  for (const { path, text } of outputFiles) {
    writeFileSync(path, inAscii((await esbuild.transform(text, toCommonJs)).code));
  }
}

/** One run of `status` shows which functions a start needs. src/cli/launch.ts uses their bytecode. */
async function buildTheCommand() {
  await esbuild.build({
    ...options,
    entryPoints: COMMAND,
    format: 'cjs',
    minify: true,
    // A script that starts from bytecode has no loader for import().
    supported: { 'dynamic-import': false },
  });
  const command = new URL('dist/command.js', import.meta.url);
  writeFileSync(command, inAscii(readFileSync(command, 'utf8')));
  execFileSync(process.execPath, ['dist/cli.js', 'status', 'examples/recipes/prd.md'], {
    cwd: import.meta.dirname,
    env: { ...process.env, RALPH_RECORD_BYTECODE: '1' },
  });
}

rmSync(dist, { recursive: true, force: true });
if (process.argv.includes('--watch')) {
  await (
    await esbuild.context({
      ...options,
      entryPoints: { ...EDITOR, ...COMMAND },
      format: 'cjs',
      sourcemap: true,
      logLevel: 'info',
    })
  ).watch();
} else {
  await buildForTheEditor();
  await buildTheCommand();
}
