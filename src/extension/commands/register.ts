/** Every command. Its code loads when it is first called, which keeps the editor's start quick. */
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { RunEnd } from '../../engine/protocol';
import { showError } from '../messages';
import type { Command, Ralph } from './command';

function from<Module>(
  load: () => Promise<Module>,
  names: (keyof Module & string)[],
): [string, () => Promise<Command>][] {
  return names.map((name) => [name, async () => (await load())[name] as Command]);
}

const COMMANDS = [
  ...from(
    () => import('./run'),
    ['runLoop', 'runInBackground', 'chooseSandbox', 'pause', 'resume', 'stop', 'showTerminal'],
  ),
  ...from(() => import('./story'), ['runStory', 'openStory', 'clickStory', 'storyActions']),
  ...from(
    () => import('./decide'),
    [
      'approveStory',
      'rejectStory',
      'retryStory',
      'retryWithNote',
      'refineStory',
      'addComment',
      'deleteComment',
      'sendComments',
      'skipStory',
      'revertStory',
      'restoreAttempt',
    ],
  ),
  ...from(
    () => import('./inspect'),
    ['showChanges', 'openWorktree', 'showTranscript', 'showPrompt', 'showReport'],
  ),
  ...from(() => import('./pullRequest'), ['createPullRequest', 'syncPullRequest']),
  ...from(() => import('./parallel'), ['runInParallel']),
  ...from(() => import('./merge'), ['merge', 'mergeAll', 'reviewBranch']),
  ...from(() => import('./author'), ['planStories', 'splitStory', 'addStory', 'reconcile', 'archive']),
  ...from(() => import('./spec'), ['writeSpec']),
  ...from(() => import('./quickRun'), ['runTask', 'runSelection', 'tryDemo', 'closeDemo']),
  ...from(() => import('./chooseChecks'), ['chooseChecks']),
  ...from(() => import('./selectAgent'), ['selectAgent']),
  ...from(() => import('./prd'), ['createPrd', 'refresh', 'convert', 'ignorePrd', 'openDocs', 'getStarted']),
  ...from(() => import('./importIssues'), ['importGitHubIssues']),
  ...from(() => import('../proposals'), ['acceptProposal', 'discardProposal']),
];

/** These start no process. Every other command may run git, and so whatever the repository has set up. */
const SAFE_WHEN_UNTRUSTED = [
  'openStory',
  'clickStory',
  'createPrd',
  'refresh',
  'convert',
  'openDocs',
  'addStory',
  'ignorePrd',
  'closeDemo',
  'getStarted',
];

export function registerCommands(ralph: Ralph): vscode.Disposable[] {
  return COMMANDS.map(([name, load]) =>
    vscode.commands.registerCommand(`ralph.${name}`, async (...args: unknown[]) => {
      if (!vscode.workspace.isTrusted && !SAFE_WHEN_UNTRUSTED.includes(name)) return void askForTrust();
      try {
        return await (
          await load()
        )(ralph, ...args);
      } catch (error) {
        if (error instanceof RunEnd && error.outcome === 'stopped') return undefined;
        if (!(error instanceof RalphError || error instanceof RunEnd)) throw error;
        return void showError(error);
      }
    }),
  );
}

async function askForTrust(): Promise<void> {
  const message = 'In Restricted Mode Ralph only reads PRDs. Trust this workspace to let it run anything.';
  if (await vscode.window.showWarningMessage(message, 'Manage Trust'))
    await vscode.commands.executeCommand('workbench.trust.manage');
}
