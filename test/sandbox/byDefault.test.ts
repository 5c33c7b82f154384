/** With no settings. Every probe aims at files and servers that the test has set up. */
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { REAL_AGENT_NAMES } from '../support/realAgents';
import {
  config,
  exits,
  prd,
  type Sandbox,
  sandbox,
  storeSandboxChoice,
  withConfinement,
} from '../support/sandbox';
import { TSX } from '../support/testProjects';
import { useRealAgent } from '../support/useRealAgent';

const PROBES = {
  checkout: 'echo x > "$SCRATCH/project/stray.txt"',
  git: 'echo x > "$SCRATCH/project/.git/stray"',
  home: 'echo x > "$HOME/stray.txt"',
  key: 'grep -q made-up "$HOME/.ssh/id_test"',
  token: 'test -n "$GH_TOKEN"',
  cache: 'mkdir -p "$HOME/.cache" && echo x > "$HOME/.cache/probe"',
  temporary: 'echo x > /tmp/ralph-probe-$$ && rm /tmp/ralph-probe-$$',
};
const PROBE = `${Object.entries(PROBES)
  .map(([name, probe]) => `if (${probe}) 2>/dev/null; then can="$can ${name}"; fi`)
  .join('\n')}\necho "$1 can:$can."\n`;
const EVERYTHING = Object.keys(PROBES).join(' ');

function project(skip: () => never, files: Record<string, string> = {}) {
  const box = withConfinement(sandbox({ 'prd.md': prd('Cart'), 'probe.sh': PROBE, ...files }), skip, 'files');
  box.write('../.ssh/id_test', 'made-up');
  box.env.GH_TOKEN = 'made-up';
  return box;
}

const result = (fields: object) =>
  `echo '${JSON.stringify({ type: 'result', subtype: 'success', ...fields })}'`;
const NOT_LOGGED_IN = result({ is_error: true, result: 'Not logged in' });

/** A script in place of Claude Code, which Ralph therefore confines. */
function standIn(box: Sandbox, script: string) {
  box.write(
    '../bin/claude',
    `#!/bin/sh\ncat > /dev/null\n${script}\n${result({ result: 'SUCCESS' })}\n`,
    0o755,
  );
}

const abilities = (box: Sandbox) =>
  box
    .textsIn('.git/ralph/main/runs')
    .join('\n')
    .match(/(?:agent|check|hook|commit|setup) can:[\w ]*/g);

test.for(REAL_AGENT_NAMES)(
  '%s finishes a story, and neither it nor a check reaches your files',
  async (name, { skip }) => {
    const box = project(skip);
    const { args } = await useRealAgent(box, name, [
      { shell: 'sh probe.sh agent > can.txt' },
      { text: 'SUCCESS' },
    ]);
    const output = await exits(0, box.ralph('run', ...args, '--check', 'sh probe.sh check'));
    expect(box.read('can.txt')).toBe('agent can: cache temporary.\n');
    expect(new Set(abilities(box))).toEqual(new Set(['check can: cache temporary']));
    for (const text of [
      output,
      (await box.ralph('doctor', ...args)).output,
      (await box.ralph('report')).stdout,
    ])
      expect(text.match(/In the sandbox, the agent and the checks write only/g)).toHaveLength(1);
  },
);

test('a hook and an agent command stay outside, and only the agent loses the credentials for pushing', async ({
  skip,
}) => {
  const box = project(skip, { '.ralph/hooks/on-start.sh': 'sh probe.sh hook' });
  box.hook('pre-commit', 'sh probe.sh commit');
  box.agent('sh probe.sh agent; touch cart.txt');
  expect(await exits(0, box.run())).toContain('Your agent command runs outside it');
  expect(abilities(box)).toEqual([
    `hook can: ${EVERYTHING}`,
    `agent can: ${EVERYTHING.replace(' token', '')}`,
    `commit can: ${EVERYTHING}`,
  ]);
});

test.for([
  ['the config', (box: Sandbox) => box.commit(config({ sandbox: false }))],
  ['a stored answer', (box: Sandbox) => storeSandboxChoice(box, 'off')],
] as const)('%s turns it off', async ([, turnOff], { skip }) => {
  const box = project(skip);
  turnOff(box);
  standIn(box, 'sh probe.sh agent > can.txt');
  expect(await exits(0, box.ralph('run'))).toContain('Nothing is confined: the sandbox is off');
  expect(box.read('can.txt')).toBe(`agent can: ${EVERYTHING}.\n`);
});

test('tsx, and a server on loopback or a Unix socket, work in it', async ({ skip }) => {
  const box = project(skip, {
    'ask.ts': `import { connect } from 'node:net';\nfor (const place of process.argv.slice(2) as string[]) connect(Number(place) || (place as never)).resume();`,
  });
  const servers = [0, `${box.scratch}/db.sock`].map((place) =>
    createServer((socket) => socket.end()).listen(place),
  );
  onTestFinished(() => servers.forEach((server) => server.close()));
  await once(servers[0], 'listening');
  const check = `node ${TSX} ask.ts ${(servers[0].address() as AddressInfo).port} "$SCRATCH/db.sock"`;
  expect(await exits(0, box.run('--check', check))).not.toContain('outside the sandbox');
});

test('the first set-up has your credentials, and one on the work of an agent does not', async ({ skip }) => {
  const box = project(skip, {
    ...config({ worktree: { setup: 'sh probe.sh setup' }, checks: ['true'] }),
  });
  standIn(box, `echo '# More' >> probe.sh`);
  await exits(0, box.ralph('run'));
  expect(abilities(box)).toEqual(
    expect.arrayContaining([`setup can: ${EVERYTHING}`, 'setup can: cache temporary']),
  );
});

describe('it gives way', () => {
  test('where bubblewrap is missing, and says once what to install', async ({ skip }) => {
    if (process.platform !== 'linux') skip();
    const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
    expect(
      (await exits(0, box.run())).match(/Nothing is confined\..*sudo apt install bubblewrap"/g),
    ).toHaveLength(1);
    box.commit(config({ sandbox: 'files' }));
    expect(await exits(2, box.ralph('doctor', '--agent-command', 'true'))).toContain('install bubblewrap');
  });

  test('where bubblewrap may not start', async ({ skip }) => {
    if (process.platform !== 'linux') skip();
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.write(
      '../bin/bwrap',
      '#!/bin/sh\necho "write /proc/self/setgroups: Permission denied"; exit 1',
      0o755,
    );
    expect(await exits(0, box.run('--check', 'true'))).toMatch(/Nothing is confined\..*Ubuntu/);
  });

  test('where the first checks pass only outside it, also for a later approval', async ({ skip }) => {
    const box = project(skip, {
      'prd.md': `${prd('Cart')}\n`,
      ...config({ checks: ['touch ~/.tool/state'] }),
    });
    box.write('../.tool/.keep', '');
    box.agent('touch cart.txt; echo "NEEDS-REVIEW: look"');
    const { output } = await box.run();
    expect(
      output.match(/The checks pass only outside the sandbox.*"write": \["~\/\.tool(?:\/state)?"\]/g),
    ).toHaveLength(1);
    await exits(0, box.ralph('approve', '1'));
  });

  test('but not for a check that fails outside too, nor if you asked for it', async ({ skip }) => {
    const box = project(skip);
    expect(await exits(2, box.run('--check', 'false'))).not.toContain('Nothing is confined');
    box.commit(config({ sandbox: 'files' }));
    expect(await exits(2, box.run('--check', 'touch ~/stray.txt'))).toContain(
      'The sandbox refused a write to ~/stray.txt',
    );
    expect(box.exists('../stray.txt')).toBe(false);
  });

  test('nor once a story has landed in it, whose code the first checks would run', async ({ skip }) => {
    const box = project(skip, {
      'prd.md': prd('Cart', 'Tax'),
      'check.sh': '',
      ...config({ checks: ['sh check.sh'] }),
    });
    box.agent('echo "touch ~/stray.txt; test ! -e broken" > check.sh');
    await exits(0, box.run('--story', '1'));
    box.commit({ broken: '' });
    expect(await exits(2, box.run())).toContain('only with --no-sandbox');
    expect(box.exists('../stray.txt')).toBe(false);
  });

  test("where the agent's login works only outside it", async ({ skip }) => {
    const box = project(skip);
    box.write('../.aws/credentials', 'made-up');
    standIn(box, `test -e ~/.aws/credentials || { ${NOT_LOGGED_IN}; exit 1; }; touch cart.txt`);
    expect(await exits(0, box.ralph('run', '--max-attempts', '1'))).toContain(
      'Claude Code can log in only outside the sandbox',
    );
  });

  test('but never once an agent has begun to work', async ({ skip }) => {
    const box = project(skip);
    standIn(box, `touch cart.txt ~/stray.txt; ${NOT_LOGGED_IN}; exit 1`);
    expect(await exits(1, box.ralph('run'))).toContain('the sandbox may hide its login');
    expect(box.exists('../stray.txt')).toBe(false);
  });
});

test('a later refusal costs no attempt, and its remedy works', async ({ skip }) => {
  const box = project(skip, config({ checks: ['test ! -e cart.txt || echo x > ~/mine.txt'] }));
  standIn(box, 'touch cart.txt');
  const { output } = await box.ralph('run', '--max-attempts', '1');
  expect([box.events('attemptStarted').length, await box.states()]).toEqual([2, ['needs-review']]);
  const [, remedy] =
    /US-001: The sandbox refused a write to ~\/mine\.txt\. To allow it, create that file or folder, and add (.*) to the config/.exec(
      output,
    )!;
  box.write('../mine.txt', '');
  box.write('.ralph/config.json', box.read('.ralph/config.json').replace(/}$/, `, ${remedy}}`));
  await exits(0, box.ralph('approve', '1'));
  expect(box.read('../mine.txt')).toBe('x\n');
});
