/** How each row of the Ralph view looks. */
import { join, posix } from 'node:path';
import * as vscode from 'vscode';
import { plainText } from '../../base/terminalText';
import { joinParts, oneLine, shorten } from '../../base/text';
import { commandsFor } from '../../editor/storyCommands';
import {
  countDone,
  type CriterionView,
  gapsOf,
  PROOF_MEANINGS,
  pullRequestText,
  refinementText,
  storyDetail,
  type StoryState,
  type StoryView,
  workState,
} from '../../engine/present';
import type { Gap, LiveWork } from '../../engine/protocol';
import { isUnreadable } from '../../prd/readable';
import { jsonTwinOf } from '../../workspace/twins';
import type { PrdTarget, StoryTarget } from '../commands/targets';
import type { Folder } from '../folder';
import { plainLabel } from '../plain';
import { emptyUri } from '../virtualDocuments';
import { sidesOf } from './liveChanges';

export type CriterionTarget = StoryTarget & { criterion: number };

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

const LOOKS: Record<StoryState, { icon: string; colour?: string; word: string }> = {
  pending: { icon: 'circle-large-outline', word: 'Pending' },
  running: { icon: 'loading~spin', word: 'Running' },
  done: { icon: 'pass-filled', colour: 'testing.iconPassed', word: 'Done' },
  failed: { icon: 'error', colour: 'testing.iconFailed', word: 'Failed' },
  'needs-review': { icon: 'eye', colour: 'list.warningForeground', word: 'Needs review' },
  blocked: { icon: 'lock', colour: 'disabledForeground', word: 'Blocked' },
  skipped: { icon: 'debug-step-over', colour: 'disabledForeground', word: 'Skipped' },
};

function icon(id: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(id, colour === undefined ? undefined : new vscode.ThemeColor(colour));
}

function rowText(text: string): string {
  return shorten(oneLine(plainText(text.slice(0, 1000))), 200);
}

export function prdItem({ folder, file }: PrdTarget, isMultiRoot: boolean): vscode.TreeItem {
  const uri = folder.uriOf(file.path);
  const { stories: views, done, record: prdRecord } = folder.viewOf(file);
  const twin = jsonTwinOf(file, folder.prds);
  const pullRequest =
    prdRecord?.pullRequest?.branch === prdRecord?.branch ? prdRecord?.pullRequest : undefined;

  const isWorking = folder.isLive && prdRecord?.run === folder.run?.start.run && !prdRecord?.outcome;
  const isHalted = isWorking && folder.status?.phase !== 'Running';
  const isUnmerged = folder.isUnmerged(file) && !isWorking;
  const isOpen = folder.hasWork(file) && !twin;
  // A project may have dozens of old plans.
  const isAside =
    file.prd.workflow && !isWorking && !(folder.openPrds.length <= 2 && folder.openPrds.includes(file));
  const item = new vscode.TreeItem(
    folder.labelOf(file.path, isMultiRoot),
    views.length === 0
      ? None
      : (isOpen || views.some(({ refinement }) => refinement)) && !isAside
        ? Expanded
        : Collapsed,
  );
  const tally = isUnreadable(file.prd)
    ? 'cannot be read'
    : views.length === 0
      ? 'no stories yet'
      : `${done}/${views.length} done`;
  item.id = `${folder.workspaceFolder.index} ${file.path}`;
  item.description = twin
    ? `state is in ${folder.nameOf(twin.path)}`
    : joinParts([
        pullRequest ? pullRequestText(pullRequest) : isUnmerged && 'not merged',
        tally,
        file.prd.options.tag && rowText(`tag: ${file.prd.options.tag}`),
        isWorking && prdRecord?.step?.toLowerCase(),
      ]);
  item.accessibilityInformation = { label: `PRD ${folder.nameOf(file.path)}, ${item.description}` };
  item.iconPath = icon(
    isWorking
      ? isHalted
        ? 'debug-pause'
        : 'sync~spin'
      : isUnreadable(file.prd)
        ? 'warning'
        : isUnmerged
          ? 'git-branch'
          : 'checklist',
  );
  item.tooltip = [file.prd.title, file.prd.description, prdRecord?.branch && `Branch: ${prdRecord.branch}`]
    .map((text) => rowText(text ?? ''))
    .filter(Boolean)
    .join('\n');
  item.contextValue = [
    'prd',
    isOpen && 'open',
    pullRequest?.state === 'open' && 'pulled',
    isUnmerged && 'unmerged',
    done > 0 && prdRecord?.branch && 'built',
    file.prd.format === 'markdown' && 'markdown',
    file.prd.workflow && 'taskList',
    file.prd.sourceDesignDoc && !isOpen && 'reconcilable',
    folder.isDemo && 'demo',
  ]
    .filter(Boolean)
    .join(' ');
  item.command = { command: 'vscode.open', title: 'Open', arguments: [uri, { preserveFocus: true }] };
  return item;
}

export function sectionItem(id: string, name: string, views: readonly StoryView[]): vscode.TreeItem {
  const isOpen = views.some(({ state }) => state !== 'done' && state !== 'skipped');
  const item = new vscode.TreeItem(rowText(name), isOpen ? Expanded : Collapsed);
  item.id = id;
  item.description = `${countDone(views)}/${views.length} done`;
  item.contextValue = 'section';
  return item;
}

export function storyItem(target: StoryTarget, position: number): vscode.TreeItem {
  const { view, file, folder } = target;
  const { story, state } = view;
  const { icon: iconId, colour } = LOOKS[view.refinement === 'pending' ? state : workState(view)];
  const { word } = LOOKS[state];
  const label = rowText(story.idSpan ? `${story.id} ${story.title}` : story.title);
  const detail = storyDetail(view);
  const isRunning = workState(view) === 'running';
  const item = new vscode.TreeItem(
    label,
    isRunning ? Expanded : story.criteria.length + gapsOf(view).length > 0 ? Collapsed : None,
  );
  // VS Code remembers by the ID whether a row is open, and a running story's is.
  item.id = `${folder.workspaceFolder.index} ${file.path} ${position}${isRunning ? ' running' : ''}`;
  item.description = rowText(
    view.refinement
      ? refinementText(view.refinement)
      : state === 'failed' || state === 'needs-review' || (state === 'skipped' && !detail)
        ? word.toLowerCase()
        : detail,
  );
  item.iconPath = icon(iconId, colour);
  // A string, not Markdown, so that nothing in a story becomes a link or an image.
  item.tooltip = plainText(
    [
      label,
      joinParts([word, detail]),
      view.proof && PROOF_MEANINGS[view.proof],
      shorten(story.description, 500),
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
  item.accessibilityInformation = { label: `${label}, ${word}. ${rowText(detail)}` };
  item.contextValue = [
    'story',
    workState(view),
    ...commandsFor(view).map(({ command }) => `[${command}]`),
  ].join(' ');
  // Arguments would not outlast a refresh, so the command asks the view for its selection.
  item.command = { command: 'ralph.clickStory', title: 'Open Story' };
  return item;
}

export function criterionItem({ text, isMet, brief, evidence, test, visit }: CriterionView): vscode.TreeItem {
  const item = new vscode.TreeItem(rowText(text), None);
  item.description = rowText(brief);
  item.iconPath =
    isMet === undefined
      ? icon(brief ? 'question' : 'circle-small', brief ? 'list.warningForeground' : undefined)
      : isMet
        ? icon(visit ? 'device-camera' : test ? 'beaker' : 'check', 'testing.iconPassed')
        : icon('close', 'testing.iconFailed');
  item.tooltip = plainText([text, evidence].filter(Boolean).join('\n\n'));
  item.accessibilityInformation = {
    label: `${rowText(text)}${isMet === undefined ? '' : isMet ? ', met' : ', not met'}. ${item.description}`,
  };
  item.command = {
    command: 'ralph.openStory',
    title: visit ? 'Open Pictures' : test?.file ? 'Open Test' : 'Open Criterion',
  };
  return item;
}

/** A line that no test misses, or a skipped test. */
export function gapItem(folder: Folder, { text, file = '', line = 1 }: Gap): vscode.TreeItem {
  const item = new vscode.TreeItem(rowText(`${posix.basename(file)}:${line}`), None);
  item.description = rowText(text);
  item.tooltip = rowText(`${file}:${line}: ${text}`);
  item.iconPath = icon('warning', 'list.warningForeground');
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  item.command = {
    command: 'vscode.open',
    title: 'Open Line',
    arguments: [folder.uriOf(folder.pathOf(file)), { selection }],
  };
  return item;
}

export function changedFileItem(
  folder: Folder,
  work: LiveWork,
  change: LiveWork['changes'][number],
): vscode.TreeItem {
  const { path, kind } = change;
  const [before, after] = sidesOf(folder, work, change);
  const item = new vscode.TreeItem(rowText(posix.basename(path)), None);
  item.resourceUri = vscode.Uri.file(join(work.root, path));
  item.iconPath = vscode.ThemeIcon.File;
  item.description = joinParts([path.includes('/') && rowText(posix.dirname(path)), kind]);
  item.tooltip = rowText(`${path}, ${kind}`);
  const sides = [before, after].map((side) => side ?? emptyUri(path));
  item.command = {
    command: 'vscode.diff',
    title: 'Show Changes',
    arguments: [...sides, plainLabel(`${posix.basename(path)} (the agent's work)`)],
  };
  return item;
}
