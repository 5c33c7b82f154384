import { expect, test } from 'vitest';
import { config, exits, jsonPrd, prd, sandbox } from '../support/sandbox';

test('init writes a config and a template, and overwrites nothing', async () => {
  const box = sandbox();
  box.write('.ralph/prd.md', 'Mine');
  await exits(0, box.ralph('init'));
  expect([box.read('.ralph/prd.md'), box.exists('.ralph/config.json')]).toEqual(['Mine', true]);
});

test('check reports, fixes, and tells an unreadable file apart', async () => {
  const box = sandbox();
  box.write('prd.md', '## [] US001 - Title\n- [ ] It shows a title\n');
  const { files } = JSON.parse(await exits(1, box.ralph('check', '--json')));
  expect(files[0].problems[0]).toMatchObject({
    rule: 'heading-level',
    severity: 'warning',
    line: 1,
    column: 1,
    fixable: true,
  });
  const annotated = box.start(['check'], { env: { GITHUB_ACTIONS: 'true' } }).result;
  expect(await exits(1, annotated)).toMatch(/^::warning file=prd\.md,line=1,col=1,/);
  await exits(0, box.ralph('check', '--fix'));
  expect(box.read('prd.md')).toMatch(/^### \[ \] US-001: Title\n/);
  await exits(2, box.ralph('check', 'missing.md'));
});

test('status and list give the documented JSON', async () => {
  const box = sandbox();
  box.write('tasks/prd-auth.json', jsonPrd([{ passes: true }, 'Log out'], { branchName: 'ralph/auth' }));
  expect(JSON.parse(await exits(0, box.ralph('list', '--json')))).toEqual({
    prds: [{ path: 'tasks/prd-auth.json', branch: 'ralph/auth', stories: 2, done: 1 }],
    taskLists: [],
  });
  expect(JSON.parse(await exits(0, box.ralph('status', '--json')))).toMatchObject({
    prd: 'tasks/prd-auth.json',
    dialect: 'json',
    next: 'US-002',
    stories: [
      { done: true, state: 'done' },
      { id: 'US-002', title: 'Log out', criteria: ['It writes its own file'] },
    ],
  });
});

test('several open PRDs are listed, and --prd=N picks one', async () => {
  const box = sandbox({ '.ralph/PRD-1/prd.md': prd('A'), '.ralph/PRD-2/prd.md': prd('B') });
  expect(await exits(2, box.run())).toMatch(/PRD-1[^]*PRD-2/);
  await exits(0, box.run('--prd=2'));
  expect(box.subjects()).toEqual(['feat(US-001): B']);
});

test('build stops after its number of attempts, and --json prints only events', async () => {
  const box = sandbox({ 'prd.md': prd('A', 'B') });
  const output = await exits(3, box.ralph('build', '1', '--json', '--agent-command', box.agentCommand));
  expect(
    output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(box.events());
  expect(await box.states()).toEqual(['done', 'pending']);
});

test('a flag beats the environment, which beats the config under RALPH_ROOT', async () => {
  const box = sandbox({ 'other/prd.md': prd('A', 'B', 'C'), ...config({ model: 'unused' }) });
  box.agent('echo $RALPH_MODEL >> models');
  box.write('other/config.json', JSON.stringify({ model: 'config', agentCommand: box.agentCommand }));
  const build = (env: object, ...flags: string[]) =>
    box.start(['build', '1', ...flags], { env: { RALPH_ROOT: 'other', ...env } }).result;
  await build({});
  await build({ MODEL: 'environment' });
  await build({ MODEL: 'environment' }, '--model', 'flag');
  expect(box.read('models')).toBe('config\nenvironment\nflag\n');
});

test('a terminal gets a live progress line, and a pipe gets no control character', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(`printf '\\033]0;title\\007\\033[31mred\\n'; touch $RALPH_STORY_ID`);
  const onTerminal = await exits(
    0,
    box.startInTerminal(['run', '--story', 'US-001', '--agent-command', box.agentCommand]).result,
  );
  expect(onTerminal).toContain('Running · 0/2');
  expect(onTerminal).not.toContain('title');
  expect(await exits(0, box.run())).not.toMatch(/[^\P{Cc}\n]|Running ·/u);
});

test('help names the commands, and a wrong flag cannot start', async () => {
  const box = sandbox();
  expect(await exits(0, box.ralph('help'))).toContain('status');
  expect(await exits(2, box.ralph('run', '--max-attempts', 'many'))).toContain('whole number');
});
