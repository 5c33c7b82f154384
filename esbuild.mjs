import { rmSync } from 'node:fs';
import * as esbuild from 'esbuild';

const isWatching = process.argv.includes('--watch');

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
  format: 'cjs',
  external: ['vscode'],
  // jsonc-parser's default entry is UMD, whose inner requires escape the bundler.
  mainFields: ['module', 'main'],
  loader: { '.md': 'text' },
  minify: !isWatching,
  sourcemap: isWatching,
  logLevel: isWatching ? 'info' : 'warning',
};

rmSync(new URL('dist', import.meta.url), { recursive: true, force: true });
if (isWatching) await (await esbuild.context(options)).watch();
else await esbuild.build(options);
