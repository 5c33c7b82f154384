import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { count } from '../../base/text';
import { criterionViews, gapsOf, workState } from '../../engine/present';
import type { PrdTarget, StoryTarget } from '../commands/targets';
import type { Folders } from '../folders';
import { LiveChanges } from './liveChanges';
import {
  changedFileItem,
  criterionItem,
  type CriterionTarget,
  gapItem,
  prdItem,
  sectionItem,
  storyItem,
} from './treeItems';

export type Row = (PrdTarget | StoryTarget | CriterionTarget) & { item: vscode.TreeItem; children?: Row[] };

const SELECTION_TRIES = 50;
const MOST_FILES = 100;

/**
 * The Ralph view: PRDs, their stories, and each story's criteria. While a view refreshes, VS Code forgets its
 * rows, and a click on one goes astray. So this one refreshes only when something in it has changed.
 */
export class StoryTree implements vscode.Disposable {
  private rows: Row[] = [];
  private running: (Row & StoryTarget)[] = [];
  private looks = '';
  private readonly live = new LiveChanges(
    () => (this.view.visible ? this.running : []),
    ({ view }) => this.changes.fire(this.running.find((row) => row.view.ref.key === view.ref.key)),
  );
  private readonly changes = new vscode.EventEmitter<Row | undefined>();
  private readonly view: vscode.TreeView<Row>;
  private readonly listening: vscode.Disposable;

  constructor(private readonly folders: Folders) {
    const firstRows = folders.ready().then(() => this.update());
    this.view = vscode.window.createTreeView<Row>('ralph.stories', {
      treeDataProvider: {
        onDidChangeTreeData: this.changes.event,
        getChildren: (row) =>
          row
            ? (row.children ?? [...this.fileRows(row), ...criterionRows(row)])
            : firstRows.then(() => this.rows),
        getTreeItem: ({ item }) => item,
      },
    });
    this.listening = folders.onChange(() => this.update());
  }

  /** The row that was clicked, once a refresh that is under way has brought it back. */
  async selectedRow(): Promise<Row | undefined> {
    for (let tries = 0; tries < SELECTION_TRIES && this.view.selection.length === 0; tries++) await sleep(20);
    return this.view.selection[0];
  }

  dispose(): void {
    for (const each of [this.listening, this.live, this.view, this.changes]) each.dispose();
  }

  private fileRows(row: Row): Row[] {
    const work = 'view' in row && workState(row.view) === 'running' ? this.live.of(row) : undefined;
    return (
      work?.changes
        .slice(0, MOST_FILES)
        .map((change) => ({ ...row, item: changedFileItem(row.folder, work, change) })) ?? []
    );
  }

  private update(): void {
    const rows = this.folders.all.flatMap((folder) => folder.prds.map((file) => prdRow({ folder, file })));
    const below = (row: Row): Row[] => row.children?.flatMap((child) => [child, ...below(child)]) ?? [];
    const stories = rows.flatMap(below);
    const looks = JSON.stringify([
      [...rows, ...stories].map(({ item }) => item),
      rows.map(({ file }) => file.prd.text),
    ]);
    if (looks === this.looks) return;
    this.rows = rows;
    this.running = stories.flatMap((row) => ('view' in row && workState(row.view) === 'running' ? row : []));
    this.looks = looks;
    this.changes.fire(undefined);
    const value = stories.filter((row) => 'view' in row && workState(row.view) === 'needs-review').length;
    this.view.badge = {
      value,
      tooltip: value > 0 ? `${count(value, 'story needs', 'stories need')} your review` : '',
    };
  }
}

function prdRow(target: PrdTarget): Row {
  const stories = target.folder
    .storiesOf(target.file)
    .map((view, position) => ({ ...target, view, item: storyItem({ ...target, view }, position) }));
  const item = prdItem(target, (vscode.workspace.workspaceFolders?.length ?? 0) > 1);

  const groups: (typeof stories)[] = [];
  for (const row of stories) {
    const last = groups.at(-1);
    if (last && last[0]?.view.story.section === row.view.story.section) last.push(row);
    else groups.push([row]);
  }
  const children = groups.flatMap((rows, index): Row[] => {
    const name = groups.length > 1 && rows[0]?.view.story.section;
    return name
      ? [
          {
            ...target,
            children: rows,
            item: sectionItem(
              `${item.id ?? ''} section ${index}`,
              name,
              rows.map(({ view }) => view),
            ),
          },
        ]
      : rows;
  });
  return { ...target, children, item };
}

function criterionRows(row: Row): Row[] {
  if (!('view' in row)) return [];
  return [
    ...criterionViews(row.view).map((each, criterion) => ({ ...row, criterion, item: criterionItem(each) })),
    ...gapsOf(row.view).flatMap((gap) =>
      gap.file === undefined ? [] : { ...row, item: gapItem(row.folder, gap) },
    ),
  ];
}
