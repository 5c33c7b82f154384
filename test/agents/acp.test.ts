import { expect, test } from 'vitest';
import { exits, prd, sandbox } from '../support/sandbox';
import { useRealAgent } from '../support/useRealAgent';

const GEMINI = ['--acp-command', 'gemini --acp --skip-trust --model gemini-2.5-pro'];

test('a real CLI builds a story over ACP', async () => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  await useRealAgent(box, 'gemini', [
    { text: 'I will greet.', write: `${box.agentsFolder()}/hello.txt`, content: 'Hello\n' },
    { shell: 'cp hello.txt copy.txt' },
    { text: 'SUCCESS' },
  ]);
  const output = await exits(0, box.ralph('run', ...GEMINI));
  expect(box.filesOf()).toEqual(['copy.txt', 'hello.txt', 'prd.md', 'progress.txt']);
  expect(output).toMatch(/I will greet[^]*cp hello\.txt copy\.txt/);
  expect(box.git('log', '-1', '--format=%B')).toContain('Ralph-Agent: acp');
});

test('its refused login ends the run', async () => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  await useRealAgent(box, 'gemini', [{ fail: 'auth' }]);
  expect(await exits(1, box.ralph('run', ...GEMINI))).toContain('is not logged in');
});

test.each([
  ['echo Hello; exit 3', 'exited with code 3'],
  ['sleep 600', 'timed out'],
])('a command such as "%s" fails its attempt', async (command, reason) => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  expect(
    await exits(1, box.ralph('run', '--acp-command', command, '--timeout', '2', '--max-attempts', '1')),
  ).toContain(reason);
});
