/** The project's own copies of the real CLIs, against a mock model on loopback. */
import { expect, test } from 'vitest';
import { useRealAgent } from '../support/useRealAgent';
import { exits, prd, sandbox } from '../support/sandbox';

test.each(['claude'] as const)('%s builds a story, which Ralph checks and commits', async (name) => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  const { args, model } = await useRealAgent(box, name, [
    { text: 'I will write the greeting.', write: `${box.root}/hello.txt`, content: 'Hello\n' },
    { shell: 'cp hello.txt copy.txt' },
    { text: '---PROGRESS---\nWrote it.\nPATTERN: Greet first\n---END-PROGRESS---\nSUCCESS' },
  ]);
  const output = await exits(
    0,
    box.ralph('run', ...args, '--check', 'test ! -e hello.txt || grep -q Hello copy.txt'),
  );
  expect(box.filesOf()).toEqual(['copy.txt', 'hello.txt', 'prd.md', 'progress.txt']);
  expect(box.read('progress.txt')).toContain('- Greet first');
  expect(model.prompts[0]).toContain('US-001: Greet');
  expect(output).toMatch(/I will write the greeting[^]*cp hello\.txt copy\.txt/);
  expect(output).not.toContain('{"type"');
});
