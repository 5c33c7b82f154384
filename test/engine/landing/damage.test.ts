import { execSync } from 'node:child_process';
import { appendFileSync, readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { config, exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

const shop = (settings: object = {}) => sandbox({ 'prd.md': prd('Cart', 'Tax'), ...config(settings) });

describe('an agent that wrecks things', () => {
  test.each([
    ['switches branch', `git switch -qc other; ${WRITES_FILE}`],
    ['resets history', `once reset && git reset -q --hard HEAD~1; ${WRITES_FILE}`],
    ['deletes .git', `rm -rf .git; ${WRITES_FILE}`],
    ['deletes the PRD', `rm prd.md; ${WRITES_FILE}`],
    ['corrupts the PRD', `echo '<<<<<<< x' > prd.md; ${WRITES_FILE}`],
    ['leaves an index.lock', `touch .git/index.lock; ${WRITES_FILE}`],
  ])('%s, and nothing is lost', async (_, script) => {
    const box = shop({ maxAttempts: 2 });
    box.commit({ 'mine.txt': 'Mine' }, 'Mine');
    box.agent(script);
    await exits(0, box.run('--story', 'US-001'));
    expect(box.git('branch', '--show-current')).toBe('main');
    expect(box.subjects()).toEqual(['Mine', 'feat(US-001): Cart']);
    expect(box.filesOf()).toEqual(['US-001.txt', 'prd.md', 'progress.txt']);
    expect(await box.states()).toEqual(['done', 'pending']);
    expect(box.status()).toBe('');
  });
});

describe('git and the disk', () => {
  test("a pre-commit hook's refusal is a failed check, which the retry sees", async () => {
    const box = shop();
    box.hook('pre-commit', 'grep -q 2 US-001.txt || { echo "Needs a 2"; exit 1; }');
    await exits(0, box.run('--story', 'US-001'));
    expect(box.prompts()[1]).toContain('Needs a 2');
    expect(box.read('progress.txt').match(/US-001: Cart/g)).toHaveLength(1);
  });

  test("the user's index.lock stays, and the commit waits on a branch", async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.write('.git/index.lock', '');
    expect(await exits(0, box.run())).toMatch(/index\.lock.*wait on ralph\/shop/);
    expect([box.exists('.git/index.lock'), box.subjects('ralph/shop').length]).toEqual([true, 1]);
  });

  test.runIf(process.platform === 'linux')(
    'a failed write ends the run, and the next one finishes the story',
    async () => {
      const text = prd('Cart') + '\nFiller.\n'.repeat(30_000);
      const box = sandbox({ 'prd.md': text });
      // From here on, Ralph can write no file as large as the PRD, as on a full disk.
      box.agent(`${WRITES_FILE}; gate full`);
      const run = box.startRun();
      await box.reached('full');
      box.limitFileSize(run.child.pid!, 100_000);
      box.open('full');
      expect(await exits(1, run.result)).toContain('file too large');
      expect([box.read('prd.md') === text, box.status(), box.refs().length]).toEqual([true, '', 1]);
      await exits(0, box.run());
      expect(box.subjects()).toEqual(['feat(US-001): Cart']);
    },
  );

  test.each([
    ['an empty index', 'for file in "$HOME"/ralph-worktrees/*/*.state/index; do : > $file; done'],
    ['a journal line that lacks its fields', `echo '{"type":"runStarted"}' >> journal.jsonl`],
  ])('after a crash that leaves %s, the next run ends and nothing is emptied', async (_, damage) => {
    const box = sandbox({ 'prd.md': prd('Cart'), 'progress.txt': '# Notes\nA lesson\n' });
    box.agent('echo half > half.txt; gate never');
    const run = box.startRun();
    await box.reached('never');
    run.child.kill('SIGKILL');
    await expect.poll(box.processes).toEqual([]);
    execSync(damage, { cwd: `${box.root}/.git/ralph/main`, env: box.env });
    box.agent(WRITES_FILE);
    await exits(0, box.run('--yes'));
    expect(box.read('progress.txt')).toContain('A lesson');
    expect(box.filesOf()).toEqual(['US-001.txt', 'half.txt', 'prd.md', 'progress.txt']);
  });

  test("after a crash that cuts the record short, the agent's files are set aside", async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent('echo half > half.txt; gate never');
    const run = box.startRun();
    await box.reached('never');
    run.child.kill('SIGKILL');
    await expect.poll(box.processes).toEqual([]);
    box.write('.git/ralph/main/work/story-1.json', '{"version":3,"ru');
    box.agent(WRITES_FILE);
    const [, folder] = /files are in (\S+)\./.exec(await exits(0, box.run()))!;
    expect(box.read(`${folder}/half.txt`)).toBe('half\n');
  });

  test('a journal that is cut mid-line is read and added to', async () => {
    const box = shop();
    await exits(0, box.run('--story', 'US-001'));
    appendFileSync(`${box.root}/.git/ralph/main/journal.jsonl`, '{"type":"attemptStarted","ti');
    await exits(0, box.run());
    expect(box.events('storyDone')).toHaveLength(2);
  });

  test('a title and an ID full of quotes, $(…) and ../ stay text', async () => {
    const title = `"It's" $(touch pwned) \`touch pwned\` ../../x; --amend`;
    const box = sandbox({ 'prd.json': jsonPrd([{ id: '../../$(touch pwned)', title }]) });
    box.agent('echo x > work.txt; once fails && echo FAILURE; true');
    await exits(1, box.run('--max-attempts', '1'));
    expect(box.refs()).toEqual([expect.stringMatching(/^refs\/ralph\/kept\/[\w-]+\/touch-pwned$/)]);
    await exits(0, box.run());
    expect(box.subjects()).toEqual([`feat(../../$(touch pwned)): ${title}`]);
    expect(
      readdirSync(box.scratch, { recursive: true }).filter((path) => /(^|\/)pwned$/.test(String(path))),
    ).toEqual([]);
  });
});
