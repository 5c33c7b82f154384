/** What the real CLIs may use in a story, and what they cost. */
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { config, exits, prd, type Sandbox, sandbox } from '../support/sandbox';
import { useRealAgent } from '../support/useRealAgent';

const WORKS = [{ shell: 'echo Hello > hello.txt' }, { text: 'SUCCESS' }];
const LOOKS = [{ tool: 'mcp__browser__look', input: {} }, ...WORKS];

const serverFor = (box: Sandbox) => ({
  command: process.execPath,
  args: [resolve(import.meta.dirname, '../support/mcpServer.mjs'), `${box.scratch}/looked`],
});

test.for(['user', 'project'])(
  "Claude Code calls a tool of the user's MCP server in a worktree, with %s scope",
  async (scope) => {
    const box = sandbox({ 'prd.md': prd('Greet') });
    const { args } = await useRealAgent(box, 'claude', LOOKS);
    const servers = { mcpServers: { browser: serverFor(box) } };
    box.write(
      '../.claude.json',
      JSON.stringify(scope === 'user' ? servers : { projects: { [box.root]: servers } }),
    );
    expect(await exits(0, box.ralph('run', ...args, '--isolation', 'worktree'))).toContain(
      'The page is fine',
    );
    expect(box.read('../looked')).toBe('looked');
  },
);

test("Codex calls a tool of the user's MCP server", async () => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  const { args } = await useRealAgent(box, 'codex', LOOKS);
  const { command, args: serverArgs } = serverFor(box);
  const table = `\n[mcp_servers.browser]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(serverArgs)}\nrequired = true\n`;
  box.write('../.codex/config.toml', box.read('../.codex/config.toml') + table);
  const output = await exits(0, box.ralph('run', ...args));
  expect(box.exists('../looked'), output).toBe(true);
});

test("a denial shows in the transcript and the report, and the user's own argument lifts it", async () => {
  const box = sandbox({ 'prd.md': prd('Greet', 'Wave') });
  box.commit({ '.mcp.json': JSON.stringify({ mcpServers: { browser: serverFor(box) } }) }, 'Name a server');
  const { args } = await useRealAgent(box, 'claude', [
    LOOKS[0]!,
    { shell: 'echo Hello > $RALPH_STORY_ID.txt' },
  ]);
  expect(await exits(0, box.ralph('run', ...args, '--story', 'US-001'))).toContain(
    'Denied: mcp__browser__look',
  );
  expect(await exits(0, box.ralph('report'))).toMatch(/was denied mcp.*look during US-001/);
  expect(box.exists('../looked')).toBe(false);
  await exits(0, box.ralph('run', ...args, '--agent-arg', '--allowedTools', '--agent-arg=mcp__browser'));
  expect(box.exists('../looked')).toBe(true);
});

test('a file in the repository cannot pass arguments, and an agent command gets them as words', async () => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  box.agent('printf "%s|" "$@" > arguments.txt');
  await exits(0, box.run('--agent-arg', "it's $HOME", '--agent-arg', '-v'));
  expect(box.read('arguments.txt')).toBe("it's $HOME|-v|");
  box.commit(config({ agentArgs: ['-v'] }));
  expect(await exits(2, box.run())).toContain('"agentArgs" is not a setting');
});

test('Claude Code may read the log of the last failure', async () => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  const { args } = await useRealAgent(box, 'claude', (prompt) => {
    const log = /The whole output is in (\S+)/.exec(prompt)?.[1];
    return log ? [{ tool: 'Read', input: { file_path: log } }, { shell: 'mv hello.txt fixed.txt' }] : WORKS;
  });
  const output = await exits(
    0,
    box.ralph(
      'run',
      ...args,
      '--isolation',
      'worktree',
      '--check',
      'test ! -e hello.txt || { echo Red; exit 1; }',
    ),
  );
  expect(output).toMatch(/● Read .*\n.*1.*Bash/);
  expect(output).not.toContain('Denied');
});

test("a timed-out attempt's cost counts toward the limit", async () => {
  const box = sandbox({ 'prd.md': prd('Greet') });
  const { args } = await useRealAgent(box, 'claude', [{ shell: 'touch "$SCRATCH/asked"' }, { fail: 'hang' }]);
  // Each attempt costs about half a cent.
  const output = await exits(
    3,
    box.ralph('run', ...args, '--timeout', '12', '--max-attempts', '9', '--max-cost', '0.006'),
  );
  expect(output).toContain('It timed out after 12 seconds');
  expect(box.events('usage')[0]).toMatchObject({
    usage: { inputTokens: 900, costUsd: expect.closeTo(0.005, 2) },
  });
  expect(box.events('attemptStarted').length).toBeLessThan(4);
});
