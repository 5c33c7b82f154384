import { expect, test } from 'vitest';
import { prd, WRITES_FILE } from '../../support/sandbox';
import type { Window } from '../window';

const AGENT = 'grep -o "Make it blue" >> colour.txt || echo red >> colour.txt';
const HOSTILE = '<img src=x> ![i](https://example.com/i.png) [go](command:evil)';

export function reviewing(window: Window) {
  const refineWithNote = async () => {
    await window.type('what is wrong', 'Make it blue');
    await expect.poll(() => window.read('colour.txt')).toBe('red\nMake it blue\n');
    await expect.poll(window.messages).toContain('waits for your review');
  };

  test('a story waits for review, shows its diff, is sent back with a note and then approved', async () => {
    window.agent(AGENT);
    await window.project({ 'prd.md': prd('Banner\n**Human review:** yes') });
    await window.start('ralph.runLoop');
    await expect.poll(window.messages).toContain('waits for your review. Verify: It writes its own file.');
    await expect.poll(window.activeTab).toContain('US-001 Banner');
    await expect
      .poll(() => window.editor.page.locator('.multiDiffEditor').innerText())
      .toMatch(/colour\.txt[^]*red/);
    await expect.poll(window.status).toContain('Paused · 0/1');
    await window.shot('review');
    await window.editor.clickButton('Refine with a Note');
    await refineWithNote();
    await window.editor.clickButton('Approve');
    await window.ended('Completed · 1/1');
    expect(window.git('show', 'HEAD:prd.md')).toContain('[x] US-001');
  });

  test('a review outlasts a reload', async () => {
    window.agent(AGENT);
    await window.project({ 'prd.md': prd('Footer\n**Human review:** yes') });
    await window.start('ralph.runLoop');
    await expect.poll(window.messages).toContain('waits for your review');
    await window.editor.reload();
    await expect.poll(window.messages).toContain('was interrupted');
    await expect
      .poll(() => window.editor.page.locator('.multiDiffEditor').innerText())
      .toMatch(/colour\.txt[^]*red/);
    await window.command('notifications.clearAll');
    await window.editor.clickInlineAction('US-001 Footer', 'Refine with a Note');
    await refineWithNote();
    await window.editor.reload();
    await expect.poll(window.messages).toContain('was interrupted');
    await window.editor.clickInlineAction('US-001 Footer', 'Approve Story');
    await window.ended('Completed · 1/1');
    expect(window.git('show', 'HEAD:prd.md')).toContain('[x] US-001');
  });

  test('the report shows hostile text as text, and a story can be read and reverted', async () => {
    window.agent(`${WRITES_FILE}; [ $RALPH_ATTEMPT = 1 ] && echo 'FAILURE: ${HOSTILE}'; true`);
    await window.project({ 'prd.md': prd(`Menu ${HOSTILE}`, 'Help') }, { checks: ['echo checked'] });
    await window.start('ralph.runLoop');
    await window.ended('Completed · 2/2');
    await window.editor.clickButton('Show Report');
    const preview = window.preview();
    await expect
      .poll(async () => (await preview.innerText()).replaceAll('\u200b', ''))
      .toContain(`US-001 Menu ${HOSTILE}`);
    expect(await preview.locator('a:not([href^="./"])').count()).toBe(0);
    await expect
      .poll(() =>
        preview
          .locator('img')
          .evaluateAll((all: HTMLImageElement[]) => all.map((img) => [img.alt, img.naturalWidth > 0])),
      )
      .toEqual([["Each story's attempts over time", true]]);
    await window.shot('report');

    await window.editor.runCommand('Ralph: Show Transcript');
    await window.editor.pick('US-002');
    await window.editor.pick('attempt 2');
    await expect.poll(window.activeText).toContain('✓ echo checked passed');
    await window.editor.runCommand('Ralph: Revert Story');
    await window.editor.pick('US-002');
    await window.editor.clickButton('Revert');
    await expect.poll(window.tree).toContain('prd.md 1/2 done');
    await expect.poll(() => window.subjects(1)).toEqual(['revert(US-002): Help']);
  });
}
