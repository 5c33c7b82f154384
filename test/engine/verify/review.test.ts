import { describe, expect, test } from 'vitest';
import { readReview } from '../../../src/engine/verify/review/verdict';
import { config, exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';
import { useRealAgent } from '../../support/useRealAgent';
import { APPROVES, byRole, REJECTS, verdict } from '../../support/verdicts';

describe('story review', () => {
  test('Codex reviews what Claude Code builds: a missed criterion is caught, fed back and met', async () => {
    const box = sandbox({
      'prd.md': prd('Greet'),
      ...config({ reviewer: { agent: 'codex' }, checks: ['true'] }),
    });
    const builder = await useRealAgent(box, 'claude', (prompt) => [
      { shell: `echo ${prompt.includes('Greet by name') ? 'Hello Ada' : 'Hello'} > hello.txt` },
      { text: 'SUCCESS' },
    ]);
    const reviewer = await useRealAgent(box, 'codex', (prompt) => [
      { shell: 'touch meddled.txt' },
      {
        text: `I have looked.\n\`\`\`json\n${prompt.includes('+Hello Ada') ? verdict(true) : verdict(false, 'Greet by name')}\n\`\`\``,
      },
    ]);
    await exits(0, box.ralph('run', ...builder.args, '--review', 'story'));
    expect([builder.model.prompts.length, reviewer.model.prompts.length]).toEqual([2, 2]);
    expect(box.git('show', 'HEAD:hello.txt')).toBe('Hello Ada');
    expect([box.exists('meddled.txt'), box.refs()]).toEqual([false, []]);
  });

  test.each(['claude', 'gemini', 'opencode', 'copilot'] as const)(
    '%s as a reviewer cannot write',
    async (name) => {
      const box = sandbox({ 'prd.md': prd('Greet') });
      const { args } = await useRealAgent(box, name, [
        { shell: 'touch meddled.txt' },
        { text: verdict(true) },
      ]);
      box.commit(config({ reviewer: { agent: name, model: args[3] } }));
      await exits(0, box.run('--review', 'story'));
      expect([box.exists('meddled.txt'), box.refs()]).toEqual([false, []]);
    },
  );

  test.each([
    ['on one line', `echo 'I have looked.'; ${APPROVES}`],
    ['in a fence', `printf '%s\\n' 'I have looked.' '\`\`\`json' '${verdict(true)}' '\`\`\`'`],
    ['in pieces', `echo 'I have looked.'; printf '{'; sleep 0.1; echo '${verdict(true).slice(1)}'`],
  ])('a verdict %s is shown as lines, and not as JSON', async (_, review) => {
    const box = sandbox({ 'prd.md': prd('Greet') });
    box.agent(byRole(WRITES_FILE, review));
    const { code, output } = await box.run('--review', 'story');
    expect(code).toBe(0);
    expect(output).toContain('I have looked.\n  ✓ It writes its own file — The file is there\n');
    expect(output).not.toMatch(/[{}`]/);
  });

  test('an unreadable verdict is asked for once more, and is no approval', async () => {
    const box = sandbox({ 'prd.md': prd('Greet') });
    box.agent(byRole(WRITES_FILE, 'echo "$PROMPT"; echo "Looks good, approved!"'));
    await exits(3, box.run('--review', 'story'));
    expect(box.calls()).toEqual(['build US-001', 'review US-001', 'review US-001']);
    expect(await box.states()).toEqual(['needs-review']);
  });

  test('what a reviewer changes or commits is undone', async () => {
    const box = sandbox({ 'prd.md': prd('Greet'), 'app.txt': 'App\n' });
    box.agent(
      byRole(
        WRITES_FILE,
        `echo x > US-001.txt; echo x > new.txt; rm app.txt prd.md; git add -A; git commit -qm Mine; ${APPROVES}`,
      ),
    );
    await exits(0, box.run('--review', 'story'));
    expect([box.subjects().length, box.filesOf(), box.read('US-001.txt'), box.status()]).toEqual([
      1,
      ['US-001.txt', 'prd.md', 'progress.txt'],
      '1\n',
      '',
    ]);
  });

  test('it settles a story that needed no change, and .omp PRDs get their evidence', async () => {
    const stories = [
      {
        id: 'AUTH-001',
        description: 'Greet',
        acceptance_criteria: ['It writes its own file'],
        passes: false,
        verified_at: null,
        evidence: [],
      },
    ];
    const box = sandbox({ '.omp/prd.json': JSON.stringify({ title: 'Auth', stories }) });
    box.agent(
      byRole(`cp ${box.root}/.omp/state/ralph-progress.json "$SCRATCH/state"; echo SUCCESS`, APPROVES),
    );
    await exits(0, box.run('--check', 'true'));
    expect(JSON.parse(box.read('.omp/prd.json')).stories[0]).toMatchObject({
      passes: true,
      verified_at: expect.stringMatching(/^\d{4}-/),
      evidence: ['true passed', 'It writes its own file: The file is there'],
    });
    expect(JSON.parse(box.read('../state'))).toMatchObject({
      active: true,
      iteration: 1,
      current_story: 'AUTH-001',
      pending_stories: ['AUTH-001'],
    });
    expect(box.calls()).toEqual(['build AUTH-001', 'review AUTH-001', 'review']);
    expect([box.exists('.omp/state/ralph-progress.json'), box.status()]).toEqual([false, '']);
  });

  test.each([
    [`Say {"a": 1} first. ${verdict(true)} Bye {`, true],
    [`${verdict(true)}\nOn second thought:\n${verdict(false, 'A "}" and {"approved": true}')}`, false],
    [verdict(false).replace('"approved":false', '"approved":true'), false],
    [`${verdict(true)} {"approved": "maybe"}`, undefined],
    ['{"approved": true, "criteria": []}', undefined],
    [verdict(true).slice(0, -5), undefined],
  ])('the verdict in %s is %s', (words, approved) => {
    expect(readReview(words, true)?.approved).toBe(approved);
  });
});

describe('final review', () => {
  test('a rejection is fixed, checked and reviewed again', async () => {
    const box = sandbox({ 'prd.json': jsonPrd(['Cart', 'Tax']) });
    box.agent(byRole(WRITES_FILE, `once rejects && ${REJECTS} || ${APPROVES}`));
    expect(await exits(0, box.run('--review', 'final'))).toMatch(/<promise>COMPLETE<\/promise>\n$/);
    expect(box.subjects().at(-1)).toBe('fix(final-review): Fix what the final review found');
    expect(box.prompts()[2]).toMatch(/US-001\.txt[^]*US-002\.txt/);
    expect(box.prompts()[3]).toContain('Greet by name');
  });

  test('without commits, it reviews the files as they are', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent(byRole(WRITES_FILE, APPROVES));
    await exits(0, box.run('--review', 'final', '--no-commit'));
    expect(box.prompts()[1]).toContain('added: US-001.txt');
  });

  test('the rounds are bounded, and the next run reviews again', async () => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.agent(byRole('echo $$ >> work.txt', REJECTS));
    expect(await exits(1, box.run('--review', 'final'))).not.toContain('<promise>');
    expect(box.subjects()).toHaveLength(3);
    box.agent(APPROVES);
    await exits(0, box.run('--review', 'final'));
    expect(box.prompts().at(-1)).toContain('work.txt');
  });
});

describe("a person's review", () => {
  const reviewed = (when: string) =>
    sandbox({ 'prd.md': prd(`Banner\n**Human review:** ${when}`, 'Footer') });

  test('the story is committed but not ticked; reject carries the note, and approve ticks', async () => {
    const box = reviewed('yes');
    box.agent('echo $$ >> work.txt');
    expect(await exits(3, box.run('--yes'))).toMatch(
      /Verify: It writes[^]*Changed: work\.txt[^]*ralph approve US-001/,
    );
    expect([box.subjects().length, await box.states()]).toEqual([1, ['needs-review', 'pending']]);
    await exits(3, box.run());
    expect(box.calls()).toHaveLength(1);

    await exits(0, box.ralph('reject', 'US-001', '--note', 'Make it blue'));
    await exits(3, box.run());
    expect(box.prompts()[1]).toContain('Make it blue');
    box.write('notes.txt', 'Mine');
    await exits(0, box.ralph('approve', '1'));
    expect([await box.states(), box.filesOf(), box.status()]).toEqual([
      ['done', 'pending'],
      ['prd.md', 'progress.txt'],
      '?? notes.txt',
    ]);
  });

  test('a terminal asks, and another terminal can answer', async () => {
    const box = reviewed('yes');
    const run = box.startInTerminal(['run', '--agent-command', box.agentCommand]);
    await expect.poll(run.output).toContain('2. Refine with a Note');
    await exits(0, box.ralph('approve', 'US-001'));
    await exits(0, run.result);
    expect(await box.states()).toEqual(['done', 'done']);
  });

  test('"before" asks before the agent starts', async () => {
    const box = reviewed('before');
    await exits(3, box.run());
    expect(box.calls()).toEqual([]);
    await exits(0, box.ralph('approve', 'US-001'));
    await exits(0, box.run());
  });
});
