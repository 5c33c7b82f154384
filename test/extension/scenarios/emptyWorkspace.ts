import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { type MockModel, startMockModel } from '../../support/mockModel';
import { planned } from '../../support/plans';
import { realAgent } from '../../support/realAgents';
import { prd, WRITES_FILE } from '../../support/sandbox';
import { verdict } from '../../support/verdicts';
import { useWindow } from '../window';

export function emptyWorkspace() {
  let model: MockModel;
  afterAll(() => model.close());
  const window = useWindow(async ({ scratch }) => {
    model = await startMockModel((prompt) => {
      if (prompt.includes('You are planning')) return [{ text: planned('US-001: Cart', 'US-002: Tax') }];
      if (prompt.includes('You are the architect')) return [{ text: verdict(true) }];
      return [
        { shell: `echo '{"scripts":{"test":"test -e US-001.txt"}}' > package.json; ${WRITES_FILE}` },
        { text: 'SUCCESS' },
      ];
    });
    const { bin, env } = realAgent('claude', model.url, scratch);
    window.git('update-ref', '-d', 'HEAD');
    mkdirSync(join(scratch, 'second'));
    window.write(
      '../both.code-workspace',
      JSON.stringify({ folders: [{ path: 'project' }, { path: 'second' }] }),
    );
    return { path: [bin], env, workspace: join(scratch, 'both.code-workspace') };
  });

  test('one sentence becomes verified commits, with a real CLI', async () => {
    await window.editor.runCommand('Ralph: Run a Task');
    await window.editor.pick('project');
    await window.type('What should be done', 'a cart with tax');
    await expect.poll(window.activeText).toContain('US-002: Tax');
    await window.editor.clickButton('Run');
    await expect.poll(window.messages).toContain('Agent: Claude Code');
    await window.editor.agreeToRun();
    await window.editor.clickButton('Make the First Commit');
    await window.ended('Completed · 2/2');
    expect(window.subjects(2)).toEqual(['feat(US-002): Tax', 'feat(US-001): Cart']);
    await expect.poll(() => window.editor.terminalText()).toContain('The final review approves');
  });

  test('the second folder has its own PRD, repository and run', async () => {
    window.agent(WRITES_FILE);
    window.write('../second/prd.md', prd('Other'));
    window.write(
      '../second/.ralph/config.json',
      JSON.stringify({ agentCommand: `sh ${window.scratch}/agent.sh` }),
    );
    window.write('../.gitconfig', '[user]\nname = Test\nemail = test@example.com\n');
    await window.command('notifications.clearAll');
    await window.command('ralph.refresh');
    await expect
      .poll(window.tree)
      .toMatch(/project\/\.ralph\/prd\.md 2\/2 done[^]*second\/prd\.md 0\/1 done/);
    await window.editor.clickInlineAction('second/prd.md', 'Run Loop');
    await window.editor.agreeToRun();
    await window.editor.clickButton('Create a Repository');
    await expect.poll(window.tree).toContain('second/prd.md 1/1 done');
    expect([window.exists('../second/US-001.txt'), window.git('status', '--porcelain')]).toEqual([true, '']);
  });
}
