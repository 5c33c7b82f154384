import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import * as esbuild from 'esbuild';

const dist = new URL('dist', import.meta.url);

/** @type {esbuild.BuildOptions} */
const options = {
  absWorkingDir: import.meta.dirname,
  entryPoints: {
    extension: 'src/extension/main.ts',
    server: 'src/server/main.ts',
    cli: 'src/cli/main.ts',
    watchdog: 'src/process/watchdogMain.ts',
  },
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
 * What is imported on demand goes into files of its own, so that the editor's start and `ralph status` read
 * little. esbuild splits only ES modules, and VS Code loads only CommonJS, so each file is converted.
 */
async function buildInPieces() {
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
  };
  mkdirSync(dist);
  for (const { path, text } of outputFiles) {
    writeFileSync(path, (await esbuild.transform(text, toCommonJs)).code, {
      mode: text.startsWith('#!') ? 0o755 : 0o644,
    });
  }
}

rmSync(dist, { recursive: true, force: true });
if (process.argv.includes('--watch')) {
  await (await esbuild.context({ ...options, format: 'cjs', sourcemap: true, logLevel: 'info' })).watch();
} else {
  await buildInPieces();
}
