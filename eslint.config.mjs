import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Each folder may import only those before it.
const LAYERS = [
  ...[
    'base',
    'secrets',
    'prd',
    'workspace',
    'git',
    'process',
    'github',
    'sandbox',
    'agents',
    'testRunners',
    'source',
    'app',
  ],
  ...[
    'protocol',
    'store',
    'present',
    'branches',
    'session',
    'worktrees',
    'landing',
    'verify',
    'pullRequest',
    'run',
    'operations',
    'index.ts',
  ].map((name) => `engine/${name}`),
  ...['authoring', 'editor'],
];
// The clients come last, and never import each other.
const CLIENTS = ['server', 'extension', 'cli'];
const ENGINE_ENTRY_POINTS = ['index.ts', 'protocol/index.ts', 'present/index.ts'];

const inSrc = (...paths) => paths.map((path) => `src/${path}`);

const ZONES = [
  ...[...LAYERS, ...CLIENTS].map((layer, index) => ({
    target: inSrc(layer),
    from: inSrc(...LAYERS.slice(index + 1), ...CLIENTS.filter((client) => client !== layer)),
    message: 'A folder imports only from those above it in ARCHITECTURE.md.',
  })),
  {
    target: inSrc('authoring', 'editor', ...CLIENTS),
    from: 'src/engine',
    except: ENGINE_ENTRY_POINTS,
    message: 'A client imports only engine, engine/protocol and engine/present.',
  },
  {
    target: inSrc('editor', ...CLIENTS),
    from: inSrc('git', 'process/run.ts'),
    message: 'A client leaves git and other processes to the engine.',
  },
];

const NO_VSCODE = { regex: '^vscode$', message: 'Only src/extension may import vscode.' };
const NO_IO = { regex: '^(node:)?(fs|child_process|net|http)', message: 'This folder does no I/O.' };
const NO_PROCESSES = {
  regex: '^((node:)?child_process|execa|simple-git)$',
  message: 'A client leaves git and other processes to the engine.',
};

const forbid = (folders, ...patterns) => ({
  files: folders.map((folder) => `src/${folder}/**`),
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

export default defineConfig(
  { ignores: ['dist', '.cache', '**/node_modules'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.ts', '**/*.mts'], extends: [tseslint.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts'] },
      'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts', '.js'] })],
    },
    rules: {
      'import-x/no-restricted-paths': ['error', { basePath: import.meta.dirname, zones: ZONES }],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'CatchClause[param=null]',
          message: 'Look at the error, and throw again what you do not expect.',
        },
      ],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // `return step()` is the short way to end a branch of a function that returns nothing.
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  forbid(['**'], NO_VSCODE),
  forbid(['base', 'secrets', 'prd', 'engine/protocol'], NO_VSCODE, NO_IO),
  forbid(['editor', 'server', 'cli'], NO_VSCODE, NO_PROCESSES),
  forbid(['extension'], NO_PROCESSES),
);
