/** The import rules of ARCHITECTURE.md, as ESLint enforces them. */
import { readFileSync } from 'node:fs';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';

const eslint = new ESLint({ overrideConfig: tseslint.configs.disableTypeChecked });

async function rulesBrokenBy(path: string, line: string) {
  const filePath = `src/${path}.ts`;
  const [result] = await eslint.lintText(`${readFileSync(filePath, 'utf8')}\n${line}\n`, { filePath });
  return result.messages.map(({ ruleId }) => ruleId);
}

test.each([
  ['base/text', "export type { Prd } from '../prd/model';"],
  ['engine/landing/land', "export { CheckList } from '../verify/checks';"],
  ['engine/run/budget', "export { openProject } from '..';"],
  ['cli/output', "export { Journal } from '../engine/store/journal';"],
  ['cli/output', "export { JournalState } from '../engine/protocol/state';"],
  ['extension/tabs', "export const history = import('../git/history');"],
  ['server/twins', "export { print } from '../cli/output';"],
])('%s may not have: %s', async (path, line) => {
  expect(await rulesBrokenBy(path, line)).toContain('import-x/no-restricted-paths');
});

test('a cycle inside one folder is refused', async () => {
  expect(await rulesBrokenBy('git/git', "export { headOf } from './history';")).toEqual([
    'import-x/no-cycle',
  ]);
});

test('a client may use the entry points', async () => {
  const lines = ["export { openProject } from '../engine';", "export { RunEnd } from '../engine/protocol';"];
  expect(await rulesBrokenBy('cli/output', lines.join('\n'))).toEqual([]);
});
