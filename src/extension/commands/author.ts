/** The commands that write stories. */
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { addStory as proposeStory } from '../../authoring/addStory';
import { archivePrd } from '../../authoring/archive';
import { type PlanRequest, isProse, planStories as plan } from '../../authoring/plan';
import { withReadOnlyAgent } from '../../authoring/readOnlyAgent';
import { reconcile as reconcileDocument } from '../../authoring/reconcile';
import { splitStory as split } from '../../authoring/split';
import { RalphError } from '../../base/errors';
import { count } from '../../base/text';
import { storyName } from '../../engine/present';
import { findAgain } from '../../prd/ids';
import { isPending } from '../../prd/model';
import { PRD_TEMPLATE } from '../../workspace/init';
import { sourcesOf } from '../../workspace/twins';
import type { Folder } from '../folder';
import { activePath, askText, confirm, selectedText } from '../inputs';
import { tell } from '../messages';
import { plainLabel } from '../plain';
import { applyProposal, inEditor, offerProposal, withAgentProgress } from '../proposals';
import { offerSaveAll } from '../runs/saveAll';
import type { Command } from './command';
import { storyCommand } from './story';
import { atHome, chooseFolder, choosePrd, isRow } from './targets';

export const planStories: Command = async ({ folders }, argument) => {
  const folder = await chooseFolder(folders, argument ?? vscode.window.activeTextEditor?.document.uri);
  const request = folder && (await whatToPlan(folder, argument));
  if (folder && request) await planAndOffer(folder, request);
};

export async function planAndOffer(folder: Folder, request: PlanRequest): Promise<void> {
  const proposal = await withAgentProgress(folder, 'Planning stories', (asking) =>
    withReadOnlyAgent(asking, (agent) => plan(agent, request)),
  );
  const name = folder.nameOf(proposal.path);
  if (
    await offerProposal(
      proposal,
      proposal.before === undefined ? `Save these stories as ${name}?` : `Add these stories to ${name}?`,
    )
  )
    await applyProposal(folder, proposal);
}

// These are often open, and say nothing of what to build next.
const NO_IDEAS = /^(?:readme|changelog|contributing|licen[cs]e|agents|claude|architecture|report)\b/i;

/** A selection; else the prose at hand; else a sentence. */
async function whatToPlan(folder: Folder, argument: unknown): Promise<PlanRequest | undefined> {
  const path = isRow(argument) ? argument.file.path : activePath();
  const known = folder.prds.find((each) => each.path === path);
  const file = known && (await inEditor(folder, atHome({ folder, file: known }).file.path));
  const selection = isRow(argument) ? undefined : selectedText();
  // Create PRD leaves a placeholder selected.
  if (selection && !PRD_TEMPLATE.includes(selection)) return { file, wish: selection };
  if (file && isProse(file.prd)) return { file };
  const document = vscode.window.activeTextEditor?.document;
  const isIdea =
    !file &&
    path &&
    document?.languageId === 'markdown' &&
    !NO_IDEAS.test(basename(path)) &&
    document.getText().trim() !== '';
  if (isIdea) return { wish: document.getText() };
  const wish = await askText(
    file ? `Plan Stories for ${folder.nameOf(file.path)}` : 'Plan Stories',
    'What should be built? One sentence is enough.',
  );
  return wish ? { file, wish } : undefined;
}

export const splitStory = storyCommand('split', async (_, { folder, file: saved, view }) => {
  const file = await inEditor(folder, atHome({ folder, file: saved }).file.path);
  const story = findAgain(view.story, file.prd);
  if (!story || view.state === 'running')
    throw new RalphError(
      `${view.story.id} ${story ? 'is being built. Stop the run first' : 'is no longer in the PRD'}.`,
    );
  const proposal = await withAgentProgress(folder, `Splitting ${storyName(story)}`, (asking) =>
    withReadOnlyAgent(asking, (agent) => split(agent, file, story, view.record?.reason)),
  );
  if (await offerProposal(proposal, `Replace ${storyName(story)} with these stories?`))
    await applyProposal(folder, proposal);
});

export const addStory: Command = async ({ folders }, argument) => {
  const target = await choosePrd(folders, argument);
  const title = target && (await askText('Add Story', 'What does it build, in a few words?'));
  if (!target || !title) return;
  const criteria: string[] = [];
  for (;;) {
    const criterion = await vscode.window.showInputBox({
      title: plainLabel(`Add Story: ${title}`, 60),
      prompt: `${criteria.length > 0 ? 'Another' : 'An'} acceptance criterion. Leave it empty to finish.`,
      ignoreFocusOut: true,
    });
    if (criterion === undefined) return;
    if (criterion.trim() === '') break;
    criteria.push(criterion);
  }
  const { folder, file } = atHome(target);
  await applyProposal(
    folder,
    proposeStory(folder.project, await inEditor(folder, file.path), title, criteria),
  );
};

export const reconcile: Command = async ({ folders }, argument) => {
  const { folder, file } =
    (await choosePrd(folders, argument, ({ prd }) => prd.sourceDesignDoc !== undefined)) ?? {};
  if (!folder || !file) return;
  const proposal = await withAgentProgress(folder, 'Updating the design document', (asking) =>
    withReadOnlyAgent(asking, (agent) => reconcileDocument(agent, file)),
  );
  const name = folder.nameOf(proposal.path);
  if (proposal.edits.length === 0) tell(`${name} is up to date.`);
  else if (await offerProposal(proposal, `Update ${name} like this?`)) await applyProposal(folder, proposal);
};

export const archive: Command = async (ralph, argument) => {
  const target = await choosePrd(ralph.folders, argument);
  if (!target || !(await offerSaveAll(ralph, target.folder))) return;
  const { folder, file } = atHome(target);
  const sources = sourcesOf(file, folder.prds).map(({ path }) => `, and so does ${folder.nameOf(path)}`);
  const left = file.prd.stories.filter(isPending).length;
  const detail = `${left > 0 ? `It has ${count(left, 'story', 'stories')} left. ` : ''}It moves to the archive with its progress file${sources.join('')}.`;
  if (!(await confirm(`Archive ${folder.nameOf(file.path)}?`, 'Archive', detail))) return;
  const archived = archivePrd(folder.project, file, folder.prds);
  await folder.search();
  tell(`Moved to ${folder.nameOf(archived)}`);
};
