import { describe, expect, test } from 'vitest';
import { exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

async function built(script = WRITES_FILE) {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(script);
  await exits(0, box.run('--check', 'echo all good'));
  return box;
}

describe('revert', () => {
  test('adds a commit that takes back the code alone', async () => {
    const box = await built();
    box.write('notes.txt', 'Mine');
    await exits(0, box.ralph('revert', 'US-001'));
    expect(box.subjects()).toEqual(['feat(US-001): Cart', 'feat(US-002): Tax', 'revert(US-001): Cart']);
    expect([await box.states(), box.exists('US-001.txt'), box.status()]).toEqual([
      ['pending', 'done'],
      false,
      '?? notes.txt',
    ]);
    expect(box.read('progress.txt')).toMatch(/US-001: Cart[^]*US-002: Tax[^]*US-001 reverted/);
  });

  test('works in another clone, from the trailers', async () => {
    const box = await built();
    box.git('clone', '-q', '.', '../clone');
    await exits(0, box.start(['revert', 'US-002'], { cwd: '../clone' }).result);
    expect([box.exists('../clone/US-001.txt'), box.exists('../clone/US-002.txt')]).toEqual([true, false]);
  });

  test.each([
    ['a conflict', () => undefined, 'US-001', 'later changes to same.txt conflict'],
    [
      'a refusing hook',
      (box: Awaited<ReturnType<typeof built>>) => box.hook('pre-commit', 'exit 1'),
      'US-002',
      'hook refused',
    ],
  ])('changes nothing after %s, and says why', async (_, prepare, id, reason) => {
    const box = await built('echo $RALPH_STORY_ID > same.txt');
    prepare(box);
    expect(await exits(2, box.ralph('revert', id))).toContain(reason);
    expect([box.subjects().length, box.status(), await box.states()]).toEqual([2, '', ['done', 'done']]);
  });
});

test('a failed story can be read, restored, given a note and finished', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent('echo Thinking; echo half > half.txt; echo FAILURE: stuck');
  await exits(0, box.ralph('skip', 'US-002'));
  await exits(1, box.run('--max-attempts', '1'));
  expect(await box.states()).toEqual(['failed', 'skipped']);
  expect(await exits(0, box.ralph('log', 'US-001'))).toMatch(/attempt 1[^]*Thinking[^]*stuck/);
  expect(await exits(0, box.ralph('diff', 'US-001'))).toContain('+half');

  await exits(0, box.ralph('retry', 'US-001', '--note', 'Use cents'));
  await exits(0, box.ralph('restore', 'US-001'));
  await exits(0, box.ralph('retry', 'US-002'));
  const prompt = await exits(0, box.ralph('prompt', 'US-001'));
  expect(prompt).toMatch(/Use cents[^]*stuck/);
  expect(prompt).toContain('half.txt');
  box.agent(WRITES_FILE);
  await exits(0, box.run());
  const general = (text: string) => text.replace(/\b[0-9a-f]{12}\b|\S+\.log\b/g, '').trim();
  expect(general(box.prompts()[1]!)).toBe(general(prompt));
  expect(box.filesOf('HEAD^')).toContain('half.txt');
});
