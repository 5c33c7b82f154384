import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as esbuild from 'esbuild';

const dist = new URL('dist', import.meta.url);

const ENTRY_POINTS = {
  extension: 'src/extension/main.ts',
  server: 'src/server/main.ts',
  cli: 'src/cli/main.ts',
  background: 'src/engine/operations/backgroundMain.ts',
  watchdog: 'src/process/watchdogMain.ts',
  sandbox: 'src/sandbox/main.ts',
  visits: 'src/app/visitsMain.ts',
};

const SANDBOX_VENDOR = '@anthropic-ai/sandbox-runtime/vendor';
// By their names in dist/native.
const NATIVE_FILES = {
  'apply-seccomp-x64': `${SANDBOX_VENDOR}/seccomp/x64/apply-seccomp`,
  'apply-seccomp-arm64': `${SANDBOX_VENDOR}/seccomp/arm64/apply-seccomp`,
  'srt-proxy-agent.jar': `${SANDBOX_VENDOR}/java-proxy-agent/srt-proxy-agent.jar`,
  'koffi-x64.node': 'koffi/build/koffi/win32_x64/koffi.node',
  'koffi-arm64.node': 'koffi/build/koffi/win32_arm64/koffi.node',
};

const GRAMMARS = ['javascript', 'typescript', 'tsx', 'python', 'go', 'rust', 'java', 'ruby', 'c-sharp'];

const IN_COMMON_JS = { 'import.meta.url': 'importMetaUrl' };
const IMPORT_META_URL = 'const importMetaUrl = require("node:url").pathToFileURL(__filename).href;';

/** A checkpoint of the journal counts only for the code that folded it. */
function foldId() {
  const folder = new URL('src/engine/protocol/', import.meta.url);
  const sources = readdirSync(folder).map((name) => readFileSync(new URL(name, folder)));
  return createHash('sha1').update(Buffer.concat(sources)).digest('hex');
}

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
  loader: { '.md': 'text', '.py': 'text' },
  define: { 'process.env.RALPH_FOLD_ID': JSON.stringify(foldId()) },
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
    const { code } = await esbuild.transform(text, {
      ...toCommonJs,
      banner: text.includes('import.meta.url') ? IMPORT_META_URL : '',
    });
    writeFileSync(path, code, { mode: code.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** These stand alone, since they need a real `import()`. The first also runs on whatever Node the project has. */
function buildStandalone() {
  return esbuild.build({
    ...options,
    entryPoints: { testPreload: 'src/testRunners/preload/main.ts', visitor: 'src/app/visitorMain.ts' },
    format: 'cjs',
    target: 'node14.18',
  });
}

async function watch() {
  const context = await esbuild.context({
    ...options,
    format: 'cjs',
    define: { ...options.define, ...IN_COMMON_JS },
    banner: { js: IMPORT_META_URL },
    sourcemap: true,
    logLevel: 'info',
  });
  await context.watch();
}

rmSync(dist, { recursive: true, force: true });
for (const [name, source] of Object.entries(NATIVE_FILES))
  cpSync(new URL(`node_modules/${source}`, import.meta.url), new URL(`dist/native/${name}`, import.meta.url));
for (const name of ['.js', '.wasm', ...GRAMMARS.map((grammar) => `-${grammar}.wasm`)])
  cpSync(
    new URL(`node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter${name}`, import.meta.url),
    new URL(`dist/grammars/tree-sitter${name}`, import.meta.url),
  );
// Without its types and its own user interfaces.
cpSync(
  new URL('node_modules/playwright-core', import.meta.url),
  new URL('dist/playwright-core', import.meta.url),
  {
    recursive: true,
    filter: (path) => !/playwright-core[\\/](?:types|bin|lib[\\/](?:vite|tools))$/.test(path),
  },
);
await buildStandalone();
await (process.argv.includes('--watch') ? watch() : build());
