import { join } from 'node:path';
import { defaultExclude, defineConfig, type Plugin } from 'vitest/config';

const EDITOR_MODULE = 'test/extension/extension.test.ts';

/** The reader, the server, and the engine in process. None needs a browser, an agent CLI or a test runner. */
const QUICK = [
  'test/{base,prd,server,source,workspace}/*.test.ts',
  'test/agents/verdict.test.ts',
  'test/authoring/{convert,format}.test.ts',
  'test/secrets/secrets.test.ts',
  'test/engine/protocol/*.test.ts',
  'test/engine/landing/{agentsWork,candidate,conflicts,isolation}.test.ts',
  'test/engine/operations/{refine,revert}.test.ts',
  'test/engine/present/{morning,report}.test.ts',
  'test/engine/run/{agentErrors,backoff,budget,context,preflight,prompt,schedule,story,taskLists}.test.ts',
  'test/engine/verify/{guards,review,secrets}.test.ts',
  'test/engine/worktrees/contents.test.ts',
];

/** Does for the tests what esbuild's text loader does for the bundles. */
const markdownAsText: Plugin = {
  name: 'markdown-as-text',
  enforce: 'pre',
  transform: (text, id) =>
    /\.(?:md|py)$/.test(id) ? { code: `export default ${JSON.stringify(text)};`, map: null } : undefined,
};

/** The source looks beside its bundle for the programs that it starts. */
const besideBundle: Plugin = {
  name: 'beside-bundle',
  transform: (text, id) =>
    id.includes('/src/') && text.includes('__dirname')
      ? { code: text.replaceAll('__dirname', JSON.stringify(join(import.meta.dirname, 'dist'))), map: null }
      : undefined,
};

export default defineConfig({
  plugins: [markdownAsText, besideBundle],
  test: {
    // Most tests wait for other processes, so more workers than cores pay off.
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
    projects: [
      {
        extends: true,
        test: { name: 'quick', include: QUICK },
      },
      {
        extends: true,
        test: {
          name: 'slow',
          include: ['test/**/*.test.ts'],
          exclude: [...defaultExclude, 'test/agents/clis/**', ...QUICK, EDITOR_MODULE],
        },
      },
      {
        extends: true,
        // Last and alone, so that the editor does not compete for the processor.
        test: { name: 'editor', include: [EDITOR_MODULE], sequence: { groupOrder: 1 } },
      },
    ],
  },
});
