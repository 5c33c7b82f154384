import * as vscode from 'vscode';
import { count } from '../../prd/text';
import type { PrdTarget, StoryTarget } from '../commands/targets';
import type { Folders } from '../folders';
import { criterionItem, type CriterionTarget, prdItem, storyItem } from './treeItems';

type Row = PrdTarget | (StoryTarget & { position: number }) | CriterionTarget;

/** The Ralph view: PRDs, their stories, and each story's criteria. */
export function createTree(folders: Folders): vscode.Disposable {
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: folders.onChange,
    async getChildren(row) {
      if (!row) {
        await folders.ready();
        return folders.all.flatMap((folder) => folder.prds.map((file) => ({ folder, file })));
      }
      if ('view' in row) return row.view.story.criteria.map((_, criterion) => ({ ...row, criterion }));
      return row.folder.storiesOf(row.file).map((view, position) => ({ ...row, view, position }));
    },
    getTreeItem(row) {
      if ('criterion' in row) return criterionItem(row);
      return 'position' in row
        ? storyItem(row, row.position)
        : prdItem(row, (vscode.workspace.workspaceFolders?.length ?? 0) > 1);
    },
  };
  const tree = vscode.window.createTreeView('ralph.stories', { treeDataProvider, showCollapseAll: false });
  const showBadge = (): void => {
    const views = folders.all.flatMap((folder) => folder.prds.flatMap((file) => folder.storiesOf(file)));
    const value = views.filter(({ state }) => state === 'needs-review').length;
    tree.badge = { value, tooltip: `${count(value, 'story needs', 'stories need')} your review` };
  };
  return vscode.Disposable.from(tree, folders.onChange(showBadge));
}
