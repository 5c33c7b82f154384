import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planConversions } from '../../src/authoring/convert';
import { toJson } from '../../src/prd/convert/toJson';
import { prdFrom } from '../../src/workspace/prdFile';
import { projectAt } from '../../src/workspace/project';
import { exits, jsonPrd, prd, sandbox } from '../support/sandbox';

test('priorities follow dependencies, and a UI story is looked at in a browser', async () => {
  const source = prd('Pay button\n**Depends on:** US-002\n**Human review:** yes', 'Cart').replace(
    '[ ] US-002',
    '[x] US-002',
  );
  const box = sandbox({ 'prd.md': source });
  await exits(0, box.ralph('convert'));
  expect(JSON.parse(box.read('prd.json'))).toMatchObject({
    branchName: 'ralph/shop',
    userStories: [
      {
        id: 'US-001',
        priority: 2,
        passes: false,
        humanReview: true,
        acceptanceCriteria: ['It writes its own file', 'Typecheck passes', 'Verify in browser'],
      },
      { id: 'US-002', priority: 1, passes: true },
    ],
  });
  expect(box.read('prd.md')).toBe(source);
});

test("another feature's prd.json is archived with its progress, which starts afresh", async () => {
  const old = jsonPrd(['Sign in'], { branchName: 'ralph/auth' });
  const box = sandbox({
    'prd.md': prd('Cart'),
    'prd.json': old,
    'progress.txt': 'Old lessons\n',
    '.claude/x': '',
  });
  await exits(0, box.ralph('convert', 'prd.md'));
  const [folder] = readdirSync(`${box.root}/.claude/archive`);
  expect(folder).toMatch(/^\d{4}-\d\d-\d\d-auth$/);
  expect(box.read(`.claude/archive/${folder}/prd.json`)).toBe(old);
  expect(box.read(`.claude/archive/${folder}/progress.txt`)).toBe('Old lessons\n');
  expect(box.read('progress.txt')).not.toContain('Old lessons');
});

test('converting again keeps the ticks and the progress', async () => {
  const box = sandbox({
    'prd.md': prd('Cart', 'Tax'),
    'prd.json': jsonPrd([{ title: 'Cart', passes: true }], { branchName: 'ralph/shop' }),
    'progress.txt': 'Lessons\n',
  });
  await exits(0, box.ralph('convert', 'prd.md'));
  expect(await box.states('prd.json')).toEqual(['done', 'pending']);
  expect(box.read('progress.txt')).toBe('Lessons\n');
});

test('several PRDs go to tasks/, and one with an error stops them all', async () => {
  const box = sandbox({ 'a.prd.md': '- [ ] Cart\n', 'b.prd.md': prd('A', 'B').replace('002', '001') });
  expect(await exits(2, box.ralph('convert', '--all'))).toContain('duplicate-id');
  expect(box.status()).toBe('');
  box.write('b.prd.md', prd('A'));
  await exits(0, box.ralph('convert', '--all'));
  expect(readdirSync(`${box.root}/tasks`)).toEqual(['prd-a.json', 'prd-b.json']);
});

test('a prd.json that is some other config is not replaced', async () => {
  const box = sandbox({ 'prd.md': prd('Cart'), 'prd.json': '{"host": "example.com"}' });
  expect(await exits(2, box.ralph('convert'))).toContain('is not a PRD');
  expect(box.status()).toBe('');
});

test('converting never ticks a story that was not built', () => {
  const box = sandbox({});
  const story = fc.tuple(
    fc.constantFrom('Cart', 'Tax'),
    fc.subarray(['It sums', 'It rounds'], { minLength: 1 }),
  );
  const stories = fc.array(story, { minLength: 1, maxLength: 3 });
  const read = (all: [string, string[]][], mark: string) =>
    prdFrom(
      'prd.md',
      `# Shop\n${all.map(([title, criteria], index) => `### [${mark}] US-00${index + 1}: ${title}\n- ${criteria.join('\n- ')}\n`).join('')}`,
    );
  const property = fc.property(stories, stories, (built, wanted) => {
    box.write('prd.json', toJson(read(built, 'x'), 'shop'));
    const [conversion] = planConversions(
      projectAt(box.root),
      [{ path: `${box.root}/prd.md`, prd: read(wanted, ' ') }],
      [],
    );
    const ticked = conversion!.to.prd.stories
      .filter(({ done }) => done)
      .map(
        ({ title, criteria }) =>
          [title, criteria.map(({ text }) => text).filter((text) => text.startsWith('It '))] as const,
      );
    for (const [title, criteria] of ticked)
      expect(
        built.some((each) => each[0] === title && criteria.every((criterion) => each[1].includes(criterion))),
      ).toBe(true);
    expect(ticked.length).toBeLessThanOrEqual(built.length);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('after a conversion, every command takes the JSON for the PRD', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  await exits(0, box.ralph('convert'));
  expect(await exits(0, box.ralph('add', 'Tax', '--prd', 'prd.md'))).toContain('prd.json is the PRD now');
  await exits(0, box.ralph('convert'));
  await exits(0, box.run());
  expect(await box.states()).toEqual(['done', 'done']);
  await exits(0, box.ralph('archive'));
  expect([box.exists('prd.md'), box.exists('prd.json')]).toEqual([false, false]);
});

test("the JSON takes over the Markdown's history", async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  await exits(0, box.run('--story', '1', '--check', 'true'));
  await exits(0, box.ralph('convert'));
  const { stories } = JSON.parse((await box.ralph('status', '--json')).stdout);
  expect(stories).toMatchObject([{ state: 'done', proof: 'checked' }, { state: 'pending' }]);
});

test('a remark after the label of the criteria is no criterion', async () => {
  const box = sandbox({
    'prd.md': '### [ ] US-001: Cart\n\n**Acceptance Criteria:** (draft)\n\n- [ ] It adds up\n',
  });
  await exits(0, box.ralph('convert'));
  expect(JSON.parse(box.read('prd.json')).userStories[0].acceptanceCriteria).not.toContain('(draft)');
  expect(box.read('prd.json')).toContain('(draft)');
});

test('a file in another encoding is refused, and nothing changes', async () => {
  const box = sandbox({ 'prd.md': Buffer.from(prd('Café'), 'latin1') });
  expect(await exits(2, box.ralph('add', '検索'))).toContain('is not saved as UTF-8');
  expect(box.status()).toBe('');
});

test("converting again follows a list's ticks and the JSON's own stories, and keeps the prose", async () => {
  const box = sandbox({ 'prd.md': '# Shop\n\n## Non-goals\n\nNo coupons.\n\n## Tasks\n\n- [ ] Cart\n' });
  await exits(0, box.ralph('convert'));
  await exits(0, box.run());
  expect(box.prompts()[0]).toContain('No coupons');
  await exits(0, box.ralph('add', 'Tax', '--criterion', 'It adds'));
  box.write('prd.md', box.read('prd.md').replace('- [ ] Cart', '- [ ] Urgent\n- [ ] Cart'));
  await exits(0, box.ralph('convert', 'prd.md'));
  expect(JSON.parse(box.read('prd.json')).userStories).toMatchObject([
    { id: 'US-003', title: 'Urgent', passes: false },
    { id: 'US-001', title: 'Cart', passes: true },
    { id: 'US-002', title: 'Tax' },
  ]);
});

describe('a second conversion', () => {
  async function converted(change: (stories: Record<string, unknown>[]) => unknown) {
    const box = sandbox({ 'prd.md': prd('Cart\n\nSums lines.', 'Tax', 'Pay') });
    await exits(0, box.ralph('convert'));
    const json = JSON.parse(box.read('prd.json'));
    change(json.userStories);
    box.write('prd.json', JSON.stringify(json, null, 2));
    const edit = (from: string | RegExp, to: string) =>
      box.write('prd.md', box.read('prd.md').replace(from, to));
    return { box, edit, stories: () => JSON.parse(box.read('prd.json')).userStories };
  }

  test('of an unchanged Markdown changes no byte', async () => {
    const { box } = await converted((stories) => stories.splice(1, 1));
    await exits(0, box.ralph('convert'));
    const before = box.read('prd.json');
    await exits(0, box.ralph('convert'));
    expect([box.read('prd.json'), before.includes('Tax')]).toEqual([before, false]);
  });

  test('takes what each side has changed, also within one story', async () => {
    const { box, edit, stories } = await converted(([cart]) =>
      Object.assign(cart, { specFile: 'a.md', owner: 'Sales' }),
    );
    edit('Sums lines.', 'Sums all lines.');
    edit(/### \[ \] US-002[^#]*/, '');
    await exits(0, box.ralph('convert'));
    expect(stories()).toMatchObject([
      { description: 'Sums all lines.', specFile: 'a.md', owner: 'Sales' },
      { title: 'Pay' },
    ]);
  });

  test('asks about what both have changed, until it gets an answer', async () => {
    const { box, edit, stories } = await converted(([cart]) => (cart.description = 'Mine.'));
    edit('Sums lines.', 'Theirs.');
    expect(await exits(0, box.ralph('convert', '--yes'))).toContain(
      'the JSON has "Mine.", and the Markdown "Theirs."',
    );
    expect(stories()[0].description).toBe('Mine.');
    const { child, output, result } = box.startInTerminal(['convert']);
    await expect.poll(output).toContain('Type a number');
    child.stdin!.write('2\n');
    await exits(0, result);
    expect(stories()[0].description).toBe('Theirs.');
  });

  test('finds the JSON by its record, however few titles still match', async () => {
    const { box } = await converted((stories) => stories.forEach((story) => (story.title += ' again')));
    expect(JSON.parse((await box.ralph('list', '--json')).stdout).prds).toMatchObject([
      { path: 'prd.json' },
      { stateIn: 'prd.json' },
    ]);
  });
});
