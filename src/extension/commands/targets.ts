/** Works out what a command is about: from a row of the view, a file and an ID, or by asking. */
import * as vscode from 'vscode';
import { RalphError } from '../../base/errors';
import { joinParts } from '../../base/text';
import { countDone, storyDetail, type StoryView } from '../../engine/present';
import { storyFinder } from '../../prd/ids';
import { obviousPrd, trackersIn } from '../../workspace/discover';
import { realPath } from '../../workspace/files';
import type { PrdFile } from '../../workspace/prdFile';
import { homeNews, homeOf, withoutTwins } from '../../workspace/twins';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { activePath } from '../inputs';
import { plainLabel, plainMessage } from '../plain';
import type { StoryPlace } from '../virtualDocuments';

export interface PrdTarget {
  folder: Folder;
  file: PrdFile;
}

export interface StoryTarget extends PrdTarget {
  view: StoryView;
}

export function isRow(argument: unknown): argument is PrdTarget | StoryTarget {
  return typeof argument === 'object' && argument !== null && 'folder' in argument && 'file' in argument;
}

export function uriIn(argument: unknown): vscode.Uri | undefined {
  if (typeof argument === 'string')
    return /^\w{2,}:/.test(argument) ? vscode.Uri.parse(argument) : vscode.Uri.file(argument);
  return argument instanceof vscode.Uri ? argument : undefined;
}

/** Asks only when there is a choice. A preview takes the focus back as the palette closes, which must not end it. */
export async function pickOne<T>(
  choices: readonly T[],
  placeHolder: string,
  describe: (choice: T) => vscode.QuickPickItem,
): Promise<T | undefined> {
  if (choices.length <= 1) return choices[0];
  const items = choices.map((choice) => ({ ...describe(choice), choice }));
  return (
    await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true, ignoreFocusOut: true })
  )?.choice;
}

export async function chooseFolder(
  folders: Folders,
  argument: unknown,
  fits: (folder: Folder) => boolean = ({ isDemo }) => !isDemo,
): Promise<Folder | undefined> {
  await folders.ready();

  if (isRow(argument)) return argument.folder;
  const uri = uriIn(argument);
  const fitting = folders.all.filter(fits);
  const choices = fitting.length > 0 ? fitting : folders.all.filter(({ isDemo }) => !isDemo).slice(0, 1);
  const named = uri && folders.containing(uri);
  if (!named && choices.length === 0) throw new RalphError('Ralph works in a folder. Open one first.');
  return (
    named ??
    pickOne(choices, 'Which folder?', ({ workspaceFolder }) => ({ label: plainLabel(workspaceFolder.name) }))
  );
}

export function describePrd({ folder, file }: PrdTarget): vscode.QuickPickItem {
  const views = folder.storiesOf(file);
  return {
    label: plainLabel(folder.labelOf(file.path, (vscode.workspace.workspaceFolders?.length ?? 0) > 1)),
    description: `${countDone(views)}/${views.length} done`,
    detail: plainLabel(file.prd.description ?? file.prd.title ?? ''),
  };
}

/** The PRD that was named, else the one in the active editor, else the obvious one. */
export async function choosePrd(
  folders: Folders,
  argument: unknown,
  fits: (file: PrdFile) => boolean = () => true,
): Promise<PrdTarget | undefined> {
  await folders.ready();
  if (isRow(argument)) return { folder: argument.folder, file: argument.folder.include(argument.file.path) };
  const named = uriIn(argument);
  const home = named && (folders.containing(named) ?? (await chooseFolder(folders, undefined)));
  if (named) return home && { folder: home, file: home.include(realPath(named.fsPath)) };

  await folders.search();
  const all = folders.all.flatMap((folder) =>
    withoutTwins(folder.prds.filter(fits)).map((file) => ({ folder, file })),
  );
  if (all.length === 0)
    throw new RalphError(
      folders.all.some(({ prds }) => prds.length > 0)
        ? 'This command does not apply to any PRD here.'
        : [
            'There is no PRD here yet. "Ralph: Create PRD" starts one.',
            ...folders.all.flatMap(({ project }) => trackersIn(project).map(({ message }) => message)),
          ].join('\n'),
    );
  const active = activePath();
  const obvious = obviousPrd(
    all.flatMap(({ folder, file }) => (folder.defaultPrds.includes(file) ? file : [])),
  );
  return (
    all.find(({ file }) => file.path === active) ??
    all.find(({ file }) => file === obvious) ??
    pickOne(all, 'Which PRD?', describePrd)
  );
}

/** The file that a command which changes stories has to change. */
export function atHome({ folder, file }: PrdTarget): PrdTarget {
  const home = homeOf(file, folder.prds);
  if (home !== file)
    void vscode.window.showInformationMessage(plainMessage(homeNews(folder.project, file, home)));
  return { folder, file: home };
}

/** The story that a link or a comment was made for, as it stands now. */
export function storyAt(folders: Folders, { root, ref }: StoryPlace): StoryTarget {
  const folder = folders.all.find(({ project }) => project.root === root);
  const file = folder?.include(folder.pathOf(ref.prd));
  folder?.sync();
  const view = file && folder?.storiesOf(file).find((each) => each.ref.key === ref.key);
  if (!folder || !file || !view) throw new RalphError(`${ref.prd} no longer has the story ${ref.story}.`);
  return { folder, file, view };
}

function storiesThat(folders: Folders, applies: (view: StoryView) => boolean): StoryTarget[] {
  return folders.all.flatMap((folder) =>
    folder.prds.flatMap((file) =>
      folder
        .storiesOf(file)
        .filter(applies)
        .map((view) => ({ folder, file, view })),
    ),
  );
}

/** From the palette, it offers only the stories that `applies` to. */
export async function chooseStory(
  folders: Folders,
  args: unknown[],
  applies: (view: StoryView) => boolean,
): Promise<StoryTarget | undefined> {
  const [argument, id] = args;
  // While the view refreshes, VS Code sends a button's command without its row. Often only one row has that button.
  const rows = args.length > 0 && !argument ? storiesThat(folders, applies) : [];
  if (rows.length === 1) return rows[0];
  const target = await choosePrd(folders, argument);
  if (!target) return undefined;
  target.folder.sync();
  const views = target.folder.storiesOf(target.file);
  const shown = isRow(argument) && 'view' in argument ? argument.view.story : undefined;
  const wanted = shown?.id ?? id;
  if (typeof wanted === 'string') {
    const { stories } = target.file.prd;
    // Two stories may share an ID until the PRD is fixed, and a row means its own.
    const story =
      stories.find(({ id, span }) => id === wanted && span.start === shown?.span.start) ??
      storyFinder(stories)(wanted);
    const view = views.find((each) => each.story === story);
    if (!view) throw new RalphError(`The saved PRD has no story ${wanted}. Save it first.`);
    return { ...target, view };
  }
  const items = views.filter(applies).map((view) => ({
    label: plainLabel(`${view.story.id} ${view.story.title}`),
    description: plainLabel(joinParts([view.state.replace('-', ' '), storyDetail(view)])),
    view,
  }));
  if (items.length === 0)
    throw new RalphError('This command does not apply to any story of this PRD right now.');
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: 'Which story?',
    ignoreFocusOut: true,
  });
  return picked && { ...target, view: picked.view };
}
