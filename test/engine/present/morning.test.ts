/** The report tells how things stand now, whatever has happened since the night. */
import { describe, expect, test } from 'vitest';
import { config, exits, prd, type Sandbox, sandbox, WRITES_FILE } from '../../support/sandbox';

const report = (box: Sandbox, ...args: string[]) => exits(0, box.ralph('report', ...args));

test('it leads with what needs the user, the riskiest first', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tidy', 'Pay'), 'a.test.js': "test('a', () => {});\n" });
  box.agent(
    `${WRITES_FILE}; case $RALPH_STORY_ID in US-002) rm a.test.js;; US-003) echo 'FAILURE: no bank';; esac`,
  );
  await exits(1, box.run('--check', 'true', '--on-failure', 'continue', '--max-attempts', '1'));
  expect(await report(box)).toMatch(
    /^# Ralph report\n\n\*\*1 of 3 stories done.*\n\n## Needs you\n\n- \*\*Failed: US-003 Pay.*no bank.*\n- \*\*Needs your review: US-002.*\n- \*\*Not proven: US-001/,
  );
});

test('a revert and a rejection are part of it, and the night can still be opened', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax', 'Logo\n**Human review:** yes') });
  await exits(3, box.run());
  await exits(0, box.ralph('reject', '3', '--note', 'Rounder'));
  box.agent('echo round > US-003.txt');
  await exits(3, box.run());
  await exits(0, box.ralph('approve', '3'));
  await exits(0, box.ralph('revert', '2'));

  const text = await report(box);
  expect(text).toMatch(
    /2 of 3 stories done[^]*US-002 Tax \| ○ pending, reverted[^]*A person reverted it in [^]*rejected it: Rounder[^]*found no checks/,
  );
  expect(text).not.toContain('3 of 3');
  expect(await exits(0, box.ralph('log', '3'))).toMatch(/attempt 1 [^]*attempt 2 /);

  const night = [...(await report(box, '--run')).matchAll(/run ([\w-]+)$/gm)].map(([, id]) => id!);
  expect(night).toHaveLength(3);
  expect(await report(box, '--run', night[2]!)).toMatch(/US-002 Tax\n\nDone[^]*US-003 Logo\n\nNeeds review/);
  expect(await exits(2, box.ralph('report', '--run', 'none'))).toContain('lists the runs');
});

test("a reviewer's remark is part of it", async () => {
  const box = sandbox({ 'prd.md': prd('Cart'), ...config({ review: 'story' }) });
  const verdict = {
    approved: true,
    criteria: [{ criterion: 'It writes its own file', met: true, evidence: 'Yes' }],
    feedback: 'It rounds down',
  };
  box.agent(`if [ $RALPH_ROLE = review ]; then echo '${JSON.stringify(verdict)}'; else ${WRITES_FILE}; fi`);
  await exits(0, box.run());
  expect(await report(box)).toContain('remarked: It rounds down');
});

test('skipping a story names its unapproved commit, until it is reverted', async () => {
  const box = sandbox({ 'prd.md': prd('Logo\n**Human review:** yes') });
  await exits(3, box.run());
  const named = `unapproved commit ${box.git('rev-parse', '--short=7', 'HEAD')}`;
  expect(await exits(0, box.ralph('skip', '1'))).toContain(named);
  expect(await report(box)).toContain(named);
  await exits(0, box.ralph('revert', '1'));
  expect([box.exists('US-001.txt'), await report(box)]).toEqual([false, expect.not.stringContaining(named)]);
});

test('it has every PRD, and says which branch has been merged and which has not', async () => {
  const box = sandbox({
    'tasks/prd-a.md': prd('Cart'),
    'tasks/prd-b.md': prd('Tax').replace('Shop', 'Till'),
  });
  box.agent('echo "$RALPH_PRD_PATH" > same.txt');
  await exits(0, box.run('--all', '--yes'));
  box.write('../agent.sh', `[ $RALPH_STORY_ID = merge ] && exec echo FAILURE\n${box.read('../agent.sh')}`);
  expect(await exits(1, box.ralph('merge', '--all'))).toContain(
    'Ralph merged ralph/a into main, but not ralph/b.',
  );
  await exits(0, box.run('tasks/prd-b.md', '--afresh'));
  expect(await report(box)).toMatch(/waits on ralph\/b for a merge[^]*ralph\/a was merged into main/);
  await exits(0, box.ralph('merge'));
  expect(await report(box)).not.toMatch(/waits|not merged/i);
});

test("the terminal shows the agent's report as text, and a passing check in one line", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent(
    `${WRITES_FILE}; printf '%s\\n' ---PROGRESS--- 'Added a cart.' 'PATTERN: Use cents' ---END-PROGRESS--- SUCCESS`,
  );
  box.write('../noisy.js', 'for (let line = 0; line < 9000; line++) console.log(`noise ${line}`);');
  const output = await exits(0, box.run('--check', 'node ../noisy.js'));
  expect(output).toContain(
    '▶ US-001 Cart\n  Added a cart.\n  Learned: Use cents\n  ✓ node ../noisy.js passed\n',
  );
  expect(output).not.toMatch(/noise|more in the transcript/);
  expect(await exits(0, box.ralph('log'))).toContain('\nnoise 4000\n');
});

describe('a long journal', () => {
  const JOURNAL = '.git/ralph/main/journal.jsonl';

  test('reads the same from its checkpoint, which counts only while it is whole and about this journal', async () => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Pay') });
    box.agent(`${WRITES_FILE}; [ $RALPH_STORY_ID = US-001 ] || echo 'FAILURE: no bank'`);
    await exits(1, box.run('--max-attempts', '1'));
    const night = box.read(JOURNAL);
    box.write(JOURNAL, night.repeat(300));
    const look = async () => [await report(box), await exits(0, box.ralph('status', '--json'))];
    const whole = await look();
    const checkpoint = box.bytes(`${JOURNAL}.checkpoint`);
    expect(whole[0]).toContain('Attempt 300 failed');
    expect(await look()).toEqual(whole);

    box.write(`${JOURNAL}.checkpoint`, Buffer.from(checkpoint).fill(0, 2000, 3000));
    expect(await look()).toEqual(whole);

    box.agent(WRITES_FILE);
    await exits(0, box.run());
    await exits(0, box.ralph('revert', '2'));
    box.write(JOURNAL, night.replaceAll('no bank', 'no cash').repeat(301));
    expect(await report(box)).not.toContain('no bank');
  });
});

test('a run on its own branch that commits nothing leaves nothing to merge', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax').replace('[ ] US-001', '[x] US-001') });
  box.agent('echo FAILURE');
  expect(await exits(1, box.run('--all', '--max-attempts', '1'))).not.toMatch(/merge/i);
  expect(await report(box)).not.toMatch(/merge/i);
});

test('a story is not reverted while a branch that builds on it waits for a merge', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  await exits(0, box.run('--story', 'US-001'));
  await exits(0, box.run('--all'));
  expect(await exits(2, box.ralph('revert', 'US-001'))).toContain('ralph/shop, which waits for a merge');
  await exits(0, box.ralph('merge'));
  await exits(0, box.ralph('revert', 'US-001'));
  expect(await box.states()).toEqual(['pending', 'done']);
});
