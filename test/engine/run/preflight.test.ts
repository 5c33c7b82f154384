import { expect, test } from 'vitest';
import { exits, jsonPrd, prd, type Result, type Sandbox, sandbox } from '../../support/sandbox';

async function refused(box: Sandbox, start: () => Promise<Result>) {
  const look = () => [box.status(), box.git('for-each-ref'), box.git('branch', '--show-current')];
  const before = look();
  const output = await exits(2, start());
  expect([look(), box.calls()]).toEqual([before, []]);
  return output;
}

test('a broken PRD is named with its line', async () => {
  const box = sandbox({ 'prd.json': jsonPrd(['A', { id: 'US-001' }], { branchName: 'ralph/shop' }) });
  expect(await refused(box, box.run)).toMatch(
    /^prd\.json:14:14: An earlier story is already US-001[^\n]*\n$/,
  );
});

test('a missing agent comes with the way to install it', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  expect(await refused(box, () => box.ralph('run', '--agent', 'claude'))).toMatch(
    /^Claude Code is not installed.*npm install/,
  );
  expect(await refused(box, () => box.ralph('run'))).toMatch(/^No coding agent was found/);
  expect(await refused(box, () => box.ralph('run', '--agent-command', 'nosuch -p'))).toContain('"nosuch"');
});

test('a PRD that is uncommitted or ignored is fine, and its branch is made', async () => {
  const box = sandbox({ '.gitignore': 'tasks/\n' });
  box.write('prd.json', jsonPrd(['Cart'], { branchName: 'ralph/shop' }));
  await exits(0, box.run());
  box.write('tasks/prd-tax.json', jsonPrd(['Tax'], { prefix: 'TAX' }));
  await exits(0, box.run());
  expect([box.git('branch', '--show-current'), box.filesOf()]).toEqual(['ralph/tax', ['TAX-001.txt']]);
  expect(await box.states('tasks/prd-tax.json')).toEqual(['done']);
});

test('outside git, a run says how to start a repository', async () => {
  const box = sandbox();
  box.write('prd.md', prd('Cart'));
  expect(await exits(2, box.run())).toContain('git init');
  expect(await box.states()).toEqual(['pending']);
});

test('the untouched template is not built', async () => {
  const box = sandbox({});
  await exits(0, box.ralph('init'));
  expect(await exits(2, box.run())).toContain('still the template');
});
