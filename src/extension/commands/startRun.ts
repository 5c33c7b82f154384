/** What the editor does around a run: the questions before it, and the word after it. */
import * as vscode from 'vscode';
import { canReconcile } from '../../authoring/reconcile';
import { CheckList } from '../../loop/checks';
import type { RunRequest } from '../../loop/context';
import { runLoop, type RunResult } from '../../loop/run';
import { type Survey, survey } from '../../loop/start/preflight';
import { RalphError } from '../../workspace/errors';
import { editorHost } from '../editorHost';
import type { Folder } from '../folder';
import { showError } from '../messages';
import { plainMessage } from '../plain';
import { notificationLevel, personalOverrides } from '../settings';
import type { Ralph } from './command';

export type RunOptions = Omit<RunRequest, 'project' | 'overrides'> & Partial<Pick<RunRequest, 'overrides'>>;

/** Returns false if the person would rather not go on. */
export async function offerSaveAll(ralph: Ralph, folder: Folder): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && ralph.folders.containing(uri) === folder,
  );
  if (unsaved.length === 0) return true;
  const detail = unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri)).join('\n');
  const choice = await vscode.window.showWarningMessage(
    'Ralph sees only what is saved. Save these files first?',
    { modal: true, detail },
    'Save All',
    'Go On Without',
  );
  if (choice === 'Save All')
    return (await Promise.all(unsaved.map((document) => document.save()))).every(Boolean);
  return choice !== undefined;
}

export function assertIdle(folder: Folder): void {
  folder.sync();
  if (folder.isLive || folder.ownRun)
    throw new RalphError('A run is working in this folder already. Wait for it, or stop it first.');
}

/** Resolves when the run has ended. Undefined means that the person called it off before it began. */
export async function startRun(
  ralph: Ralph,
  folder: Folder,
  options: RunOptions,
): Promise<RunResult | undefined> {
  assertIdle(folder);
  const request = {
    ...options,
    project: folder.project,
    // The demo must never start a paid agent.
    overrides: { ...(folder.isDemo ? {} : personalOverrides()), ...options.overrides },
  };
  const { signal } = (folder.ownRun = new AbortController());
  try {
    if (!(await offerSaveAll(ralph, folder)) || !(folder.isDemo || (await confirmAgent(ralph, request))))
      return undefined;
    const host = editorHost(folder, signal);
    const result = await runLoop(request, host, (journal) =>
      journal.listen(() => queueMicrotask(() => folder.sync())),
    );
    const isCalledOff = host.wasCancelled && (!result.hasStarted || result.outcome === 'not-started');
    folder.sync();
    folder.reread();
    if (isCalledOff) return undefined;
    void announce(folder, request, result);
    return result;
  } finally {
    folder.ownRun = undefined;
    folder.reread();
  }
}

/** Before an agent first runs in a workspace, the person sees what it will be allowed to do. */
async function confirmAgent({ context }: Ralph, request: RunRequest): Promise<boolean> {
  const found = await survey(request);
  const { agent, settings } = found;
  // Preflight is about to name the problems, and nothing will run.
  if (!agent || found.problems.length > 0) return true;
  const key = `confirmed ${request.project.root} ${agent.adapter ? agent.name : agent.command} ${settings.permissions}`;
  if (context.workspaceState.get(key)) return true;
  const options = { modal: true, detail: plainMessage(describeRun(found, request)) };
  if (!(await vscode.window.showWarningMessage('Let a coding agent work here unattended?', options, 'Run')))
    return false;
  await context.workspaceState.update(key, true);
  return true;
}

function describeRun({ agent, settings, files, plans }: Survey, { project }: RunRequest): string {
  const access =
    settings.permissions === 'full' || !agent?.adapter
      ? 'do anything that you can do on this machine'
      : agent.adapter.workspaceAccess;
  const checks = new Set(files.flatMap(({ prd }) => new CheckList(settings, prd, project).commands(project)));
  const branches = plans.map(({ file, branch }) => branch ?? file.prd.branch?.value ?? 'the current one');
  return [
    `Agent: ${agent?.adapter ? agent.label : (agent?.command ?? '')}`,
    `It may ${access}.`,
    `Branch: ${branches.join(', ')}`,
    `Checks: ${[...checks].join(', ') || 'none found'}`,
  ].join('\n');
}

async function announce(
  folder: Folder,
  { prds, settlesOnly }: RunRequest,
  { outcome, message, hasStarted }: RunResult,
): Promise<void> {
  const text = plainMessage(message);
  if (!hasStarted || outcome === 'not-started') return announceRefusal(folder, prds, text);
  const level = notificationLevel();
  if (
    outcome === 'stopped' ||
    (settlesOnly && outcome === 'complete') ||
    level === 'off' ||
    (level === 'problems' && outcome === 'complete')
  )
    return;
  const show =
    outcome === 'complete' ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  const actions: Record<string, string> = {
    ...(folder.hasUnmerged && { [prds.length > 1 ? 'Merge All' : 'Merge']: 'ralph.mergeAll' }),
    'Show Report': 'ralph.showReport',
    ...(prds.length === 1 &&
      folder.prds.some((file) => file.path === prds[0] && canReconcile(file)) && {
        'Update Design Document': 'ralph.reconcile',
      }),
  };
  const choice = await show(text.replace(/\s"ralph merge.*/, ''), ...Object.keys(actions));
  if (choice)
    await vscode.commands.executeCommand(actions[choice] ?? '', folder.uriOf(prds[0] ?? folder.project.root));
}

async function announceRefusal(folder: Folder, prds: string[], text: string): Promise<void> {
  const broken = prds.find((path) => text.includes(`${folder.nameOf(path)}:`));
  if (!(await showError(text, ...(broken ? ['Show Problems'] : []))) || !broken) return;
  await vscode.window.showTextDocument(folder.uriOf(broken));
  await vscode.commands.executeCommand('workbench.actions.view.problems');
}
