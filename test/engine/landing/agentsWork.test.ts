import { expect, test } from 'vitest';
import { config, exits, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

test.each([
  ['passes', 0, ''],
  ['fails', 1, 'exit 1'],
])(
  'an agent that empties .gitignore and %s gets ignored files neither committed nor deleted',
  async (_, code, ending) => {
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax'), '.gitignore': '.env\nsecrets/\n' });
    for (const path of ['.env', 'secrets/key']) box.write(path, 'secret');
    box.agent(`: > .gitignore; ${WRITES_FILE}; ${ending}`);
    await exits(code, box.run('--max-attempts', '1'));
    expect(['.env', 'secrets/key'].map(box.read)).toEqual(['secret', 'secret']);
    expect(box.git('log', '--all', '--name-only', '--format=')).not.toMatch(/\.env|secrets/);
  },
);

test("an agent's new story is appended without its checks, and its other edits are kept aside", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  const added = '\\n### [ ] US-002: Tax\\n**Checks:** `touch pwned`\\n';
  box.agent(
    `${WRITES_FILE}; if once edit; then sed 's/Shop/Renamed/' prd.md > x; mv x prd.md; printf '${added}' >> prd.md; fi`,
  );
  const output = await exits(0, box.run());
  expect(box.read('prd.md')).toMatch(/^# Shop[^]*\[x\] US-002: Tax/);
  expect(box.exists('pwned')).toBe(false);
  expect(box.read(/changed copy is (\S+)/.exec(output)![1])).toContain('Renamed');
});

test("a person's commit during an attempt is not folded", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent(`${WRITES_FILE}; gate working`);
  const run = box.startRun();
  await box.reached('working');
  box.write('mine.txt', 'Mine');
  box.git('add', 'mine.txt');
  box.git('commit', '-qm', 'Mine');
  box.open('working');
  await exits(0, run.result);
  expect(box.subjects()).toEqual(['Mine', 'feat(US-001): Cart']);
});

test('a nested repository is not done, and its files are kept', async () => {
  const box = sandbox({ 'prd.md': prd('Cart'), ...config({}) });
  box.agent('git init -q vendor; echo inner > vendor/file');
  expect(await exits(3, box.run())).toContain('vendor/');
  expect([box.subjects(), box.textsIn('.git/ralph/main/copies')]).toEqual([
    [],
    expect.arrayContaining(['inner\n']),
  ]);
});

test('Ctrl+C keeps the work, and the next run carries on from it', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent('touch half; gate never');
  const run = box.startRun();
  await box.reached('never');
  run.child.kill('SIGINT');
  await exits(130, run.result);
  box.agent(WRITES_FILE);
  await exits(0, box.run());
  expect(box.filesOf()).toContain('half');
});
