import { describe, expect, test } from 'vitest';
import { exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

describe('memory, prompts and hooks', () => {
  test('of a 5 MB progress file, the prompt holds the patterns and the last three entries', async () => {
    const entries = Array.from(
      { length: 10_000 },
      (_, index) => `## Entry ${index}\n${'Words. '.repeat(75)}\n`,
    );
    const progress = `# Log\n\n## Codebase Patterns\n- Use cents\n\n---\n${entries.join('---\n')}`;
    const box = sandbox({ 'prd.md': prd('Cart'), 'progress.txt': progress });
    await exits(0, box.run());
    const [prompt = ''] = box.prompts();
    expect(prompt.match(/Use cents|Entry \d+/g)).toEqual([
      'Use cents',
      'Entry 9997',
      'Entry 9998',
      'Entry 9999',
    ]);
    expect(Buffer.byteLength(prompt)).toBeLessThan(24 * 1024);
    expect(box.read('progress.txt').startsWith(progress)).toBe(true);
  });

  test('a type picks its prompt, a spec goes into it, and a worklog is committed', async () => {
    const box = sandbox({
      'prd.json': jsonPrd([{ type: 'bug', specFile: 'specs/a.md', spec: ['Rounds down'] }]),
      'specs/a.md': 'The {{CHECKS}} spec',
      '.ralph/prompts/prompt_bug.md': 'Fix {{STORY_ID}}: {{STORY_BLOCK}}',
      'worklogs/.keep': '',
    });
    await exits(0, box.run());
    expect(box.prompts()[0]).toMatch(/^Fix US-001: [^]*Rounds down[^]*The \{\{CHECKS\}\} spec$/m);
    expect([box.subjects(), box.filesOf()]).toEqual([
      ['fix(US-001): A story'],
      ['US-001.txt', 'prd.json', 'progress.txt', 'worklogs/US-001.md'],
    ]);
  });

  test.each(['../secret.md', 'link.md'])(
    'a specFile at %s, outside the repository, is refused',
    async (specFile) => {
      const box = sandbox({ 'prd.json': jsonPrd([{ specFile }]), '../secret.md': 'Secret' });
      box.link('../secret.md', 'link.md');
      for (const result of [box.run(), box.ralph('prompt', 'US-001')])
        expect(await exits(2, result)).toContain('outside the repository');
      expect(box.calls()).toEqual([]);
    },
  );

  test("hooks run around each attempt and at the end, and their files are not the agent's work", async () => {
    const hook = (name: string) =>
      `echo "${name} $RALPH_STORY_ID $RALPH_ATTEMPT $RALPH_OUTCOME" >> "$SCRATCH/hooks"\r\n`;
    const box = sandbox({
      'prd.md': prd('Cart'),
      '.ralph/hooks/on-start.sh': `${hook('start')}echo $$ >> started.txt`,
      '.ralph/hooks/on-complete.sh': `${hook('complete')}exit 1`,
      '.ralph/hooks/on-finish.sh': hook('finish'),
    });
    box.agent(`once idle || ${WRITES_FILE}`);
    expect(await exits(0, box.run())).toContain('on-complete.sh failed');
    expect(box.read('../hooks').trim().split(/ *\n/)).toEqual([
      'start US-001 1',
      'complete US-001 1 failed',
      'start US-001 2',
      'complete US-001 2 done',
      'finish   complete',
    ]);
  });
});
