import { resolve } from 'node:path';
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

async function actOut(scene: string, code: number, ...flags: string[]) {
  const box = sandbox({ 'prd.md': prd('Cart') });
  const command = `node ${resolve(import.meta.dirname, '../support/acpAgent.mjs')} ${scene}`;
  const output = await exits(
    code,
    box.ralph('run', '--acp-command', command, '--max-attempts', '1', ...flags),
  );
  return { output, received: box.read('../acp.log').trim().split('\n') };
}

test('a verdict in a second message is heard', async () => {
  expect((await actOut('fails', 1)).output).toContain('The agent reported FAILURE: no tax rate');
});

test('a turn is cancelled before its agent is ended', async () => {
  const { output, received } = await actOut('hangs', 1, '--timeout', '3');
  expect([received.at(-1), output]).toEqual(['session/cancel', expect.stringContaining('timed out')]);
});

test('a request to log in is answered without a browser, or else passed on', async () => {
  expect((await actOut('login', 0)).received.slice(1, 4)).toEqual([
    'session/new',
    'authenticate key',
    'session/new',
  ]);
  expect((await actOut('login-fails', 1)).output).toMatch(/not logged in.*Log in with a browser/);
});

test('a reviewer may read where its request has no kind', async () => {
  expect((await actOut('works', 0, '--review', 'story')).output).not.toContain('Denied');
});
