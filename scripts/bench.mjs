// Bundles the benchmarks as the product is bundled, then runs them. Arguments name the areas to run.
import { build } from 'esbuild';
import { ROOT, run } from './run.mjs';

const outfile = '.cache/bench.mjs';
await build({
  absWorkingDir: ROOT,
  entryPoints: ['bench/main.ts'],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  mainFields: ['module', 'main'],
  external: ['esbuild', 'execa', 'markdownlint', 'playwright-core', '@vscode/test-electron'],
  // The test tools find their files from their own folder.
  define: { 'import.meta.dirname': JSON.stringify(`${ROOT}/test/support`) },
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
run(process.execPath, ['--expose-gc', outfile, ...process.argv.slice(2)]);
