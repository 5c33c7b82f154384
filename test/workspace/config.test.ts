import { expect, test } from 'vitest';
import { readConfig } from '../../src/workspace/config';
import type { Config } from '../../src/workspace/configSchema';
import { projectAt } from '../../src/workspace/project';
import { folderWith } from './folder';

function configFrom(text: string): Config {
  return readConfig(projectAt(folderWith({ '.ralph/config.json': text })));
}

test('a missing or empty config gives the defaults', () => {
  const defaults = readConfig(projectAt(folderWith()));
  expect(defaults).toMatchObject({ maxAttempts: 3, baseline: 'stop', worktree: { copy: [] } });
  expect(configFrom('')).toEqual(defaults);
});

test('what was plainly meant is accepted', () => {
  const text =
    '\uFEFF{ /* mine */ "Agent": "Codex", "max_attempts": "5", "checks": "make", "commit": "no", }';
  expect(configFrom(text)).toMatchObject({ agent: 'codex', maxAttempts: 5, checks: ['make'], commit: false });
});

test.each([
  ['{\n"a": 1\n"b": 2}', 'line 3: A comma is missing'],
  ['[]', 'The config is not valid'],
  ['{"maxAttempts": 0}', '"maxAttempts" is not valid'],
  ['{"maxAtempts": 2}', '"maxAtempts" is not a setting. Did you mean "maxAttempts"?'],
  [
    '{"rules": {"heading-levl": "off"}}',
    '"rules.heading-levl" is not a setting. Did you mean "heading-level"?',
  ],
  ['{"worktree": {"setpu": []}}', '"worktree.setpu" is not a setting. Did you mean "setup"?'],
  ['{"reviewer": {"checks": []}}', '"reviewer.checks" is not a setting. Remove it.'],
  ['{"permissions": "full"}', '"permissions" cannot be set by a file in the repository'],
])('%j is refused with its reason', (text, reason) => {
  expect(() => configFrom(text)).toThrow(`.ralph/config.json: ${reason}`);
});
