/** Runs that start without a PRD: from a sentence, from pasted text, or the demo. */
import * as vscode from 'vscode';
import { createDemo } from '../../authoring/demo';
import { type Proposal, withdraw, writeProposals } from '../../authoring/proposal';
import { planTask, taskOverrides } from '../../authoring/task';
import { RalphError } from '../../base/errors';
import { formatOf, parsePrd } from '../../prd/parse';
import { insertAt } from '../../prd/text';
import { writeText } from '../../workspace/files';
import { freePrdPath } from '../../workspace/init';
import { holdsStories } from '../../workspace/locations';
import type { Overrides } from '../../workspace/runOptions';
import type { Folder } from '../folder';
import { askText, selectedText } from '../inputs';
import { offerProposal, withAgentProgress } from '../proposals';
import { assertIdle, startRun } from '../runs/startRun';
import { tabsWith } from '../tabs';
import { planAndOffer } from './author';
import type { Command, Ralph } from './command';
import { chooseFolder } from './targets';

/** A run that the user calls off takes its new PRD with it. */
async function saveAndRun(
  ralph: Ralph,
  folder: Folder,
  proposal: Proposal,
  overrides?: Overrides,
): Promise<unknown> {
  writeProposals([proposal]);
  await folder.search();
  const result = await startRun(ralph, folder, { prds: [proposal.path], overrides });
  if (result) return result.outcome;
  if (proposal.before === undefined) withdraw(proposal, folder.project.ralphDir);
  else writeText(proposal.path, proposal.before);
  return folder.search();
}

export const runTask: Command = async (ralph, argument) => {
  const folder = await chooseFolder(ralph.folders, undefined);
  if (!folder) return undefined;
  assertIdle(folder);
  const task =
    typeof argument === 'string'
      ? argument
      : await askText('Run a Task', 'What should be done? For example: fix all type errors.');
  if (!task) return undefined;
  const proposal = await withAgentProgress(folder, 'Planning the task', (asking) =>
    planTask(asking, task, false),
  );
  return (await offerProposal(proposal, 'Run these stories?', 'Run'))
    ? saveAndRun(ralph, folder, proposal, taskOverrides(folder.project, {}))
    : undefined;
};

export const runSelection: Command = async (ralph) => {
  const text = selectedText() ?? (await vscode.env.clipboard.readText());
  if (text.trim() === '')
    throw new RalphError(
      'Nothing is selected, and the clipboard is empty. Select or copy some stories first.',
    );
  const folder = await chooseFolder(ralph.folders, undefined);
  if (!folder) return undefined;
  assertIdle(folder);
  const format = formatOf('', text);
  if (holdsStories(parsePrd(text, format))) {
    const path = freePrdPath(folder.project, format === 'json' ? 'prd.json' : 'prd.md');
    return saveAndRun(ralph, folder, { path, edits: [insertAt(0, text)] });
  }
  const choice = await vscode.window.showInformationMessage(
    'That text has no stories. An agent can plan some from it.',
    'Plan Stories',
  );
  return choice && planAndOffer(folder, { wish: text });
};

export const tryDemo: Command = async (ralph) => {
  const folder = ralph.folders.showDemo(await createDemo(ralph.context.asAbsolutePath('examples')));
  await folder.ready;
  const prds = folder.prds.map(({ path }) => path);
  await vscode.commands.executeCommand('ralph.stories.focus');
  // A preview tab would take the place of the walkthrough.
  await vscode.window.showTextDocument(folder.uriOf(prds[0] ?? ''), { preview: false });
  return (await startRun(ralph, folder, { prds }))?.outcome;
};

export const closeDemo: Command = async ({ folders, reports }) => {
  await vscode.window.tabGroups.close([
    ...tabsWith((uri) => folders.containing(uri)?.isDemo === true),
    ...folders.all.flatMap((folder) => (folder.isDemo ? reports.tabsOf(folder) : [])),
  ]);
  await folders.closeDemo();
};
