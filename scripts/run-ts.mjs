// Usage: node scripts/run-ts.mjs entry.ts [arguments]
// Bundles a script as the product is bundled, so that the benchmarks time the same code, and runs it.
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

const [entry, ...args] = process.argv.slice(2);
const outfile = '.cache/script.mjs';
await build({
  absWorkingDir: ROOT,
  entryPoints: [entry],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  mainFields: ['module', 'main'],
  external: [
    'esbuild',
    'execa',
    'markdownlint',
    'playwright-core',
    '@vscode/test-electron',
    '@octokit/graphql-schema',
    'graphql',
  ],
  plugins: [ownFolder],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
run(process.execPath, [outfile, ...args]);
