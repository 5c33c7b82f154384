import { expect, test } from 'vitest';
import { useGitHub } from '../../support/github';
import { prd } from '../../support/sandbox';
import type { Window } from '../window';

export function pullRequest(window: Window) {
  test(
    "a run's end offers a pull request, whose row syncs it until it is merged",
    { timeout: 240_000 },
    async () => {
      window.agent('echo "$RALPH_STORY_ID" >> cart.txt');
      await window.project({ 'prd.md': prd('Cart') });
      const { scratch, bin, env } = window;
      const hub = await useGitHub({ scratch, bin, env, git: (...args) => window.git(...args) });
      await window.start('ralph.runLoop');
      await window.editor.agreeToRun();
      await window.editor.clickButton('Create Pull Request');
      await window.editor.clickButton('Push and Create');
      await expect.poll(window.tree).toContain('prd.md #1 ');

      hub.comment('reviewer', 'Use cents');
      await window.editor.clickInlineAction('prd.md', 'Sync Pull Request');
      await window.editor.pick('Sync Once');
      await expect.poll(hub.replies).toHaveLength(1);
      await window.ended('Completed');
      await expect.poll(window.tree).toContain('#1 waits for a review');
      await window.shot('a pull request');

      hub.squash();
      await window.editor.clickInlineAction('prd.md', 'Sync Pull Request');
      await window.editor.pick('Sync Once');
      await expect.poll(window.tree).toContain('#1 is merged');
    },
  );
}
