// Bundles the benchmarks as the product is bundled, then runs them. Arguments name the areas to run.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';
import { ROOT, run } from './run.mjs';

/** The test tools find their files from their own folder, which a bundle would lose. */
const ownFolder = {
  name: 'own-folder',
  setup(bundler) {
    bundler.onLoad({ filter: /test.support.*\.ts$/ }, ({ path }) => ({
      loader: 'ts',
      contents: readFileSync(path, 'utf8').replaceAll('import.meta.dirname', JSON.stringify(dirname(path))),
    }));
  },
};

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
  plugins: [ownFolder],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
run(process.execPath, ['--expose-gc', outfile, ...process.argv.slice(2)]);
