import * as vscode from 'vscode';
import { withReadOnlyAgent } from '../../authoring/readOnlyAgent';
import { type Interviewer, linkSpec, questionBeforeLink, writeSpec as write } from '../../authoring/spec';
import { RunEnd } from '../../engine/protocol';
import { findAgain } from '../../prd/ids';
import { isPending } from '../../prd/model';
import { withoutTwins } from '../../workspace/twins';
import { askText, confirm } from '../inputs';
import { plainLabel, plainMessage } from '../plain';
import { applyProposal, inEditor, offerProposal, withAgentProgress } from '../proposals';
import type { Command } from './command';
import { chooseFolder } from './targets';

const OWN_WORDS = { label: '$(edit) Something else…', option: undefined };

const interview: Interviewer = async ({ text, options }, position) => {
  const items = options.map((option, index) => ({
    label: plainLabel(option),
    description: index === 0 ? 'recommended' : '',
    option,
  }));
  const picked =
    options.length > 0
      ? await vscode.window.showQuickPick([...items, OWN_WORDS], {
          title: plainLabel(`${text} (${position})`, 300),
          ignoreFocusOut: true,
        })
      : OWN_WORDS;
  const answer =
    picked &&
    (picked.option ??
      (await vscode.window.showInputBox({
        title: `Question ${position}`,
        prompt: plainMessage(text),
        ignoreFocusOut: true,
      })));
  if (answer === undefined) throw new RunEnd('stopped', 'Cancelled.');
  return answer;
};

export const writeSpec: Command = async ({ folders }, argument) => {
  const folder = await chooseFolder(folders, argument);
  const idea =
    folder && (await askText('Write a Spec', 'What is the idea? The agent will ask you a few questions.'));
  if (!folder || !idea) return;
  const spec = await withAgentProgress(folder, 'Writing a spec', (asking) =>
    withReadOnlyAgent(asking, (agent) => write(agent, idea, interview)),
  );
  if (!(await offerProposal(spec, `Save this as ${folder.nameOf(spec.path)}?`, 'Save'))) return;
  await applyProposal(folder, spec);

  const stories = withoutTwins(folder.prds).flatMap(({ path, prd }) =>
    prd.stories.filter(isPending).map((story) => ({
      label: plainLabel(`${story.id} ${story.title}`),
      description: plainLabel(folder.nameOf(path)),
      path,
      story,
    })),
  );
  const picked =
    stories.length > 0 &&
    (await vscode.window.showQuickPick(stories, {
      placeHolder: 'Link the spec from a story? Escape leaves it unlinked.',
      ignoreFocusOut: true,
    }));
  const file = picked && (await inEditor(folder, picked.path));
  const story = file && findAgain(picked.story, file.prd);
  const question = story && questionBeforeLink(story);
  if (story && (!question || (await confirm(question, 'Replace Link'))))
    await applyProposal(folder, linkSpec(folder.project, file, story, spec));
};
