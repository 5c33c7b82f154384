import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import * as esbuild from 'esbuild';

const dist = new URL('dist', import.meta.url);

const ENTRY_POINTS = {
  extension: 'src/extension/main.ts',
  server: 'src/server/main.ts',
  cli: 'src/cli/main.ts',
  watchdog: 'src/process/watchdogMain.ts',
};

// A library hands this to `createRequire`, which takes a path as well.
const IN_COMMON_JS = { 'import.meta.url': '__filename' };

/** @type {esbuild.BuildOptions} */
const options = {
  absWorkingDir: import.meta.dirname,
  entryPoints: ENTRY_POINTS,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  // jsonc-parser's default entry is UMD, whose inner requires escape the bundler.
  mainFields: ['module', 'main'],
  loader: { '.md': 'text' },
};

/**
 * What is imported on demand goes into files of its own, which all entry points share.
 * esbuild splits only ES modules, and VS Code loads only CommonJS, so each file is converted.
 */
async function build() {
  const { outputFiles } = await esbuild.build({
    ...options,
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
    define: IN_COMMON_JS,
  };
  mkdirSync(dist, { recursive: true });
  for (const { path, text } of outputFiles) {
    const { code } = await esbuild.transform(text, toCommonJs);
    writeFileSync(path, code, { mode: code.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** It runs inside the project's own test runner, on whatever Node that has, so it stands alone. */
function buildTestPreload() {
  return esbuild.build({
    ...options,
    entryPoints: { testPreload: 'src/testRunners/preload/main.ts' },
    format: 'cjs',
    target: 'node14.18',
  });
}

async function watch() {
  const context = await esbuild.context({
    ...options,
    format: 'cjs',
    define: IN_COMMON_JS,
    sourcemap: true,
    logLevel: 'info',
  });
  await context.watch();
}

rmSync(dist, { recursive: true, force: true });
await buildTestPreload();
await (process.argv.includes('--watch') ? watch() : build());
