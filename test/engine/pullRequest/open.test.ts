import { expect, test } from 'vitest';
import { addressOf, useGitHub } from '../../support/github';
import { exits, jsonPrd, prd, sandbox } from '../../support/sandbox';
import { AGENT, built, opened } from './project';

async function onMain(text = prd('Cart')) {
  const box = sandbox({ 'prd.md': text });
  box.agent(AGENT);
  return { box, hub: await useGitHub(box) };
}

test('a pull request goes to the branch that the work began on', async () => {
  const { box, hub } = await onMain();
  box.git('switch', '-qc', 'checkout-flow');
  box.commit({ 'flow.txt': '' });
  box.git('switch', '-qc', 'mine');
  await exits(0, box.run());
  expect(await exits(2, box.ralph('pr'))).toContain('checkout-flow, which has not been pushed');
  box.git('push', '-q', 'origin', 'checkout-flow');
  await exits(0, box.ralph('pr', '--draft', '--title', '--web $(x)'));
  expect(hub.last()).toMatchObject({
    baseRefName: 'checkout-flow',
    headRefName: 'mine',
    isDraft: true,
    title: '--web $(x)',
  });
});

test.each(['main', 'team'])(
  'work on the shared branch %s gets a branch of its own, after a question',
  async (branch) => {
    const { box, hub } = await onMain(prd('Cart', 'Tax'));
    hub.colleague(`git push -q origin origin/main:refs/heads/${branch}`);
    const theirs = hub.push(branch, 'touch theirs.txt');
    box.git('pull', '-q');
    box.git('switch', '-q', branch);
    await exits(0, box.run('--story', 'US-001'));
    expect(await exits(2, box.ralph('pr'))).toContain('Make the branch ralph/shop');
    await box.ralph('sync');
    await exits(0, box.ralph('pr', '--yes'));
    expect([hub.last().baseRefName, hub.git('shop', 'rev-parse', branch)]).toEqual([branch, theirs]);

    hub.push('ralph/shop', 'touch reviewed.txt');
    await exits(0, box.run());
    expect(await exits(2, box.ralph('pr'))).toContain('"ralph sync"');
    await exits(0, box.ralph('sync'));
    expect([hub.pulls.length, hub.git('shop', 'ls-tree', '--name-only', 'ralph/shop')]).toEqual([
      1,
      expect.stringMatching(/US-002[^]*reviewed/),
    ]);
  },
);

test.each([
  ['origin', 'upstream'],
  ['fork', 'origin'],
])('from a fork named %s, beside %s', async (fork, upstream) => {
  const { box, hub } = await built();
  hub.permissions.me = 'READ';
  if (upstream !== 'origin') box.git('remote', 'rename', 'origin', upstream);
  box.git('remote', 'add', fork, addressOf('me'));
  await exits(0, box.ralph('pr'));
  hub.comment('reader', 'Not this');
  hub.last().reviews.push(hub.newComment('reviewer', 'Use cents'));
  await exits(0, box.ralph('sync'));
  expect([hub.last().owner, hub.headOf(hub.last()), hub.replies().length]).toEqual([
    'me',
    box.git('rev-parse', 'HEAD'),
    1,
  ]);
  expect(hub.git('shop', 'branch', '--format=%(refname:short)')).toBe('main');
});

test("the description stands in the repository's template, and keeps a person's lines, also among its own", async () => {
  const template =
    '\uFEFF# Ticket\r\n\r\n## Summary\r\n<!-- Say why. -->\r\n\r\n## Checklist\r\n- [ ] Docs\r\n';
  const { box, hub } = await opened({ '.github/PULL_REQUEST_TEMPLATE.md': template });
  expect(hub.last().body).toMatch(
    /^# Ticket\n\n## Summary\n<!-- Say why. -->\n\n<!-- ralph[^]*US-001 Cart[^]*Wrote US-001[^]*Not verified[^]*## Checklist/,
  );
  hub.last().body = hub
    .last()
    .body.replace('Wrote US-001.', '$&\nSee the wiki.')
    .replace('[ ] Docs', '[x] Docs')
    .replaceAll('\n', '\r\n');
  for (const note of ['One', 'Two']) {
    await exits(0, box.ralph('refine', 'US-001', '--note', note));
    await exits(0, box.ralph('pr'));
  }
  expect(hub.last().body).toMatch(/Wrote US-001.\nSee the wiki.[^]*\[x\] Docs/);
  expect(hub.last().body.match(/Follow-up|See the wiki/g)).toHaveLength(3);
});

test('a description past the limit is shortened, and so is one that a person has filled up', async () => {
  const criteria = Array.from({ length: 150 }, (_, index) => `${index} ${'word '.repeat(55)}`);
  const stories = ['A', 'B'].map((title) => ({ title, acceptanceCriteria: criteria }));
  const { box, hub } = await opened({ 'prd.json': jsonPrd(stories, { branchName: 'ralph/shop' }) });
  expect(hub.last().body).toMatch(/US-002 B[^]*does not fit/);
  const filler = 'x'.repeat(65_536 - hub.last().body.length);
  hub.last().body += filler;
  await exits(0, box.ralph('refine', '--note', 'More'));
  await exits(0, box.ralph('sync'));
  expect(hub.last().body.endsWith(filler)).toBe(true);
});

test('without gh nothing is pushed, and a refused push names its cause', async () => {
  const { box, hub } = await built();
  box.hook('pre-push', 'echo not on Fridays >&2; exit 1');
  expect(await exits(2, box.ralph('pr'))).toMatch(
    /^The push of ralph\/shop to origin was refused.*not on Fridays.*\n$/,
  );
  box.remove('../bin/gh');
  expect(await exits(2, box.ralph('pr'))).toContain('GitHub CLI');
  expect(hub.pulls).toEqual([]);
});

test("a new PRD starts from the base, and not from another PRD's branch", async () => {
  const { box } = await built({ 'b.prd.md': prd('Search').replace('US-', 'B-') }, 'prd.json');
  expect(await exits(0, box.run('b.prd.md'))).toContain('ralph/shop has the unmerged work on prd.json');
  expect([box.git('branch', '--show-current'), box.subjects()]).toEqual(['ralph/b', ['feat(B-001): Search']]);
});
