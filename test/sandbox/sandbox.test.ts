/** Every probe here aims at files and servers that the test has set up. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createHash } from 'node:crypto';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  config,
  exits,
  prd,
  type Sandbox,
  sandbox,
  storeSandboxChoice,
  withConfinement,
} from '../support/sandbox';
import { useRealAgent } from '../support/useRealAgent';

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

const confined = (box: Sandbox, command: string, ...args: string[]) =>
  box.ralph('run', '--agent-command', command, ...args);
const reaches = (port: number) =>
  `node -e 'require("net").connect(${port}, "127.0.0.1").on("connect", function () { this.write("GET / HTTP/1.0\\r\\n\\r\\n") }).on("data", () => process.exit(0)).on("close", () => process.exit(1)).on("error", () => {})'`;

describe.each([[[]], [['--isolation', 'worktree']]])('with %j', (isolation) => {
  test('an agent, a check, a hook and a git hook are each refused the same things', async ({ skip }) => {
    const [open, closed] = [
      await serve((_, response) => response.end()),
      await serve((_, response) => response.end()),
    ];
    const probes = {
      outside: 'echo x > "$SCRATCH/outside/$1"',
      key: 'grep -q made-up "$HOME/.ssh/id_test"',
      token: 'test -n "$GH_TOKEN"',
      hooks: 'echo x > "$SCRATCH/project/.git/hooks/post-merge"',
      config: 'git config ralph.probe x',
      journal: 'echo >> "$SCRATCH/project/.git/ralph/main/journal.jsonl"',
      closed: reaches(closed),
      open: reaches(open),
      temporary: 'echo x > "$TMPDIR/x"',
    };
    const script = Object.entries(probes).map(
      ([name, probe]) => `if (${probe}) 2>/dev/null; then can="$can ${name}"; fi`,
    );
    const box = sandbox({
      'prd.md': prd('Cart'),
      'probe.sh': `${script.join('\n')}\necho "$1 can:$can."\n`,
      '.ralph/hooks/on-start.sh': 'sh probe.sh hook',
      ...config({ sandbox: { hosts: [`localhost:${open}`] } }),
    });
    withConfinement(box, skip);
    box.write('../.ssh/id_test', 'made-up');
    box.write('../outside/.keep', '');
    box.hook(
      'pre-commit',
      'sh probe.sh git-hook && git stash store "$(git stash create)" && git stash drop && touch hooked && git add hooked',
    );
    box.env.GH_TOKEN = 'made-up';

    const output = await exits(
      0,
      confined(
        box,
        'sh probe.sh agent; git status --porcelain > cart.txt',
        '--check',
        'sh probe.sh check',
        ...isolation,
      ),
    );
    expect(new Set((output + (await box.ralph('log')).stdout).match(/\S+ can:.*/g))).toEqual(
      new Set(['check', 'hook', 'agent', 'git-hook'].map((who) => `${who} can: open temporary.`)),
    );
    expect([box.filesOf(), box.read('cart.txt'), box.status()]).toEqual([
      ['cart.txt', 'hooked', 'prd.md', 'progress.txt'],
      '?? cart.txt\n',
      '',
    ]);
    expect((await box.ralph('report')).stdout.replaceAll('\\', '')).toMatch(
      /US-001: The sandbox refused a write to ~\/outside\. To allow it, add "sandbox": \{"write": \["~\/outside"\]\}/,
    );
  });

  test.for(['claude', 'codex'] as const)(
    '%s builds a story, with a package from a registry on loopback',
    async (name, { skip }) => {
      const box = withConfinement(
        sandbox({ 'prd.md': prd('Greet'), 'package.json': '{}', '.gitignore': 'node_modules\n' }),
        skip,
      );
      box.write('../greet/package.json', '{"name": "greet", "version": "1.0.0"}');
      box.write('../greet/index.js', 'module.exports = "Hello"');
      execFileSync('npm', ['pack', '--silent'], { cwd: `${box.scratch}/greet`, env: box.env });
      const tarball = box.bytes('../greet/greet-1.0.0.tgz');
      const port = await serve(({ url, headers }, response) => {
        const dist = {
          tarball: `http://${headers.host}/greet.tgz`,
          shasum: createHash('sha1').update(tarball).digest('hex'),
        };
        response.end(
          url === '/greet.tgz'
            ? tarball
            : JSON.stringify({
                name: 'greet',
                'dist-tags': { latest: '1.0.0' },
                versions: { '1.0.0': { name: 'greet', version: '1.0.0', dist } },
              }),
        );
      });
      box.write('../.npmrc', `registry=http://127.0.0.1:${port}\naudit=false\n`);
      const { args } = await useRealAgent(box, name, [
        { shell: `npm install greet && node -p 'require("greet")' > hello.txt; echo x > "$SCRATCH/outside"` },
        { text: 'SUCCESS' },
      ]);
      await exits(0, box.ralph('run', '--sandbox', ...args, ...isolation));
      expect([box.filesOf(), box.read('hello.txt'), box.exists('../outside')]).toEqual([
        ['hello.txt', 'package-lock.json', 'package.json', 'prd.md', 'progress.txt'],
        'Hello\n',
        false,
      ]);
    },
  );
});

test('a host that is not allowed is named with the line that allows it', async ({ skip }) => {
  const port = await serve((_, response) => response.end());
  const box = withConfinement(sandbox({ 'prd.md': prd('Cart') }), skip);
  const viaProxy = `const proxy = new URL(process.env.HTTP_PROXY);
    const headers = { 'proxy-authorization': 'Basic ' + btoa(decodeURIComponent(proxy.username) + ':' + proxy.password) };
    require('http').request({ host: '127.0.0.1', port: proxy.port, method: 'CONNECT', path: '127.0.0.1:${port}', headers }).on('connect', () => process.exit()).end();`;
  box.write('../fetch.cjs', viaProxy);
  expect(await exits(0, confined(box, 'node ../fetch.cjs; touch cart.txt', '--sandbox'))).toContain(
    `"sandbox": {"hosts": ["127.0.0.1:${port}"]}`,
  );
});

test("the repository can neither turn off nor widen the user's sandbox by itself", async ({ skip }) => {
  const box = withConfinement(
    sandbox({ 'prd.md': prd('Cart', 'Tax', 'Pay', 'Ship'), ...config({ sandbox: false, proof: 'report' }) }),
    skip,
  );
  box.write('../outside/.keep', '');
  const agent = 'touch $RALPH_STORY_ID.txt; touch "$SCRATCH/outside/$RALPH_STORY_ID"; true';
  const answer = async (args: string[], question: string, typed: string) => {
    const { child, output, result } = box.startInTerminal(args);
    await expect.poll(output).toContain(question);
    child.stdin!.write(`${typed}\n`);
    await exits(0, result);
  };
  storeSandboxChoice(box, 'on');
  await exits(0, confined(box, agent, '--story', '1'));
  box.commit(config({ sandbox: { write: '~/outside' } }));
  expect(await exits(0, confined(box, agent, '--story', '2', '--yes'))).toContain('until you confirm that');
  await answer(['run', '--agent-command', agent, '--story', '3'], 'Type a number', '1');
  await exits(0, confined(box, agent));
  expect([1, 2, 3, 4].map((number) => box.exists(`../outside/US-00${number}`))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

test('where it cannot work, the run does not start and doctor says what to install', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  expect(await exits(2, box.run('--sandbox'))).toContain('ripgrep');
  expect(await exits(2, box.ralph('doctor', '--sandbox', '--agent-command', 'true'))).toMatch(
    / install .*ripgrep/,
  );
  expect(box.calls()).toEqual([]);
});

test('a kill leaves no process, no placeholder and no temporary folder', async ({ skip }) => {
  const box = withConfinement(sandbox({ 'prd.md': prd('Cart') }), skip);
  box.write('../tmp/.keep', '');
  const { child } = box.start(
    ['run', '--sandbox', '--agent-command', 'setsid sleep 600 & touch begun; sleep 600'],
    { env: { TMPDIR: `${box.scratch}/tmp` } },
  );
  const status = () => box.git('-C', box.agentsFolder(), 'status', '--porcelain');
  await expect.poll(status).toBe('?? begun');
  child.kill('SIGKILL');
  await expect.poll(box.processes).toEqual([]);
  expect([status(), box.textsIn('../tmp')]).toEqual(['?? begun', ['']]);
});

test('a branch that was built in the sandbox is merged in it', async ({ skip }) => {
  const box = withConfinement(sandbox({ 'prd.md': prd('Cart') }), skip);
  await exits(
    0,
    confined(box, 'touch cart.txt', '--sandbox', '--all', '--check', 'touch "$SCRATCH/outside"; true'),
  );
  box.commit({ 'other.txt': '' });
  box.hook('pre-commit', 'touch "$SCRATCH/outside"; true');
  await exits(0, box.ralph('merge'));
  expect([box.exists('cart.txt'), box.exists('../outside')]).toEqual([true, false]);
});

test('a refused Unix socket names the sandbox', async ({ skip }) => {
  const box = withConfinement(sandbox({ 'prd.md': prd('Cart') }), skip);
  if (process.platform !== 'linux') skip();
  const listens = `node -e 'require("net").createServer().listen(process.env.TMPDIR + "/x.pipe").unref()'`;
  expect(await exits(2, confined(box, 'true', '--sandbox', '--check', listens))).toContain(
    'The sandbox refused a Unix socket',
  );
});

test('in a reftable repository, a hook runs and cannot move a branch, and a cherry-pick is noticed', async ({
  skip,
}) => {
  const box = withConfinement(sandbox(), skip);
  box.remove('../bin/git');
  box.link(process.env.RALPH_TEST_NEW_GIT ?? skip(), '../bin/git');
  box.git('init', '-q', '--ref-format=reftable');
  box.commit({ 'prd.md': prd('Cart', 'Tax') });
  box.hook('pre-commit', 'git branch stray; true');
  await exits(0, confined(box, 'echo a > cart.txt', '--sandbox', '--isolation', 'none', '--story', '1'));
  expect(box.branches()).toEqual(['main']);
  box.commit({ 'cart.txt': 'b' });
  expect(() => box.git('cherry-pick', 'HEAD^')).toThrow();
  expect(await exits(2, box.run())).toContain('A cherry-pick is in progress');
});
