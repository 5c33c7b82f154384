import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { config, exits, prd, sandbox, WRITES_FILE } from '../support/sandbox';

const shop = (settings: object = {}) => sandbox({ 'prd.md': prd('Cart', 'Tax'), ...config(settings) });

test('doctor names every problem at once, and starts nothing', async () => {
  const box = shop();
  expect(await exits(0, box.ralph('doctor', '--agent-command', box.agentCommand))).toContain('Ready to run');
  box.write('notes.txt', 'Mine');
  expect(await exits(2, box.ralph('doctor', '--agent', 'codex'))).toMatch(
    /notes\.txt[^]*npm install -g @openai\/codex/,
  );
  expect(box.calls()).toEqual([]);
});

test('clean removes old transcripts, and kept work only when told to', async () => {
  const box = shop({ maxAttempts: 1 });
  box.agent(`${WRITES_FILE}; echo FAILURE`);
  for (const story of ['US-001', 'US-002']) await exits(1, box.run('--story', story));
  await exits(0, box.ralph('clean'));
  expect(readdirSync(`${box.root}/.git/ralph/main/runs`)).toHaveLength(1);
  await exits(3, box.ralph('clean', '--all'));
  expect(box.refs()).toHaveLength(2);
  await exits(0, box.ralph('clean', '--all', '--yes'));
  expect(box.refs()).toEqual([]);
});
