import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Each engine folder may import those before it. The hosts may import the engine, never each other.
const ENGINE = ['prd', 'workspace', 'git', 'process', 'agents', 'loop', 'authoring'];
const HOSTS = ['server', 'extension', 'cli'];

function importRules(folder) {
  const later = ENGINE.includes(folder) ? ENGINE.slice(ENGINE.indexOf(folder) + 1) : [];
  const forbidden = [...later, ...HOSTS].filter((other) => other !== folder).join('|');
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden})(/|$)`, message: 'A folder imports only from those above it.' },
  ];
  if (folder !== 'extension') {
    patterns.push({ regex: '^vscode$', message: 'Only src/extension may import vscode.' });
  }
  if (folder === 'prd') {
    patterns.push({ regex: '^(node:|fs|child_process)', message: 'src/prd does no I/O.' });
  }
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.cache', '**/node_modules'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.ts', '**/*.mts'], extends: [tseslint.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // `return step()` is the short way to end a branch of a function that returns nothing.
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  [...ENGINE, ...HOSTS].map(importRules),
);
