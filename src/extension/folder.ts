import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Feed } from '../engine/present/feed';
import { type StoryView, storyViews } from '../engine/present/stories';
import type { JournalEntry } from '../engine/protocol/events';
import { Journal } from '../engine/store/journal';
import { isLive, waitForEnd } from '../engine/store/lock';
import { findPrds } from '../workspace/discover';
import { isInside, realPath, relativePath } from '../workspace/files';
import { type PrdFile, readPrd, readPrdIfPossible } from '../workspace/prdFile';
import { type Project, projectAt } from '../workspace/project';
import { withoutTwins } from '../workspace/twins';
import { prdLocations } from './settings';

export interface FolderListener {
  onChange(): void;
  onEvent(folder: Folder, event: JournalEntry): void;
  onOutput(folder: Folder, lines: string, prd: string | undefined): void;
}

export const WINDOW_CLOSED = 'Stopped, because its window was closed. The next run carries on from here.';
const POLL_MS = 200;

/** One workspace folder: its PRDs, and the journal of whoever runs them, this window or a terminal. */
export class Folder implements vscode.Disposable {
  project: Project;
  prds: PrdFile[] = [];
  journal?: Journal;
  isLive = false;
  /** Stops the run that this window has started here. */
  ownRun?: AbortController;
  /** Whether this window has seen the latest run at work. */
  hasSeenRun = false;
  ready: Promise<void>;
  private feed?: Feed;
  private readonly views = new Map<PrdFile, StoryView[]>();
  /** PRDs in no usual place, which the person has opened. */
  private readonly opened = new Set<string>();
  private readonly poll = setInterval(() => this.sync(), POLL_MS);

  constructor(
    readonly workspaceFolder: vscode.WorkspaceFolder,
    private readonly listener: FolderListener,
    /** It is no part of the workspace. */
    readonly isDemo = false,
  ) {
    this.project = projectAt(workspaceFolder.uri.fsPath);
    // Other extensions wait while this one activates, so the search comes after that.
    this.ready = nextTurn().then(() => this.search());
  }

  /** Looks for PRDs afresh. */
  async search(): Promise<void> {
    this.project = projectAt(this.workspaceFolder.uri.fsPath);
    const found = await findPrds(this.project, prdLocations());
    const others = [...this.opened].filter((path) => !found.some((file) => file.path === path));
    this.prds = [...found, ...others.flatMap((path) => readPrdIfPossible(path) ?? [])];
    this.sync();
    this.changed();
  }

  /** Reads the known PRDs again. */
  reread(): void {
    this.prds = this.prds.flatMap(({ path }) => readPrdIfPossible(path) ?? []);
    this.changed();
  }

  /** The PRD at this path as it is on disk now, which the view lists from then on. */
  include(path: string): PrdFile {
    const file = { path, prd: readPrd(path) };
    const known = this.prds.find((each) => each.path === path);
    this.opened.add(path);
    if (known?.prd.text === file.prd.text) return known;
    this.prds = known ? this.prds.map((each) => (each === known ? file : each)) : [...this.prds, file];
    this.changed();
    return file;
  }

  /** Whether stories of this PRD are done on a branch that waits for a merge. */
  isUnmerged(file: PrdFile): boolean {
    const prdRecord = this.journal?.state.prds.get(this.nameOf(file.path));
    return (
      prdRecord?.awaitsMerge === true &&
      this.storiesOf(file).some(({ doneOn, record }) => doneOn !== undefined || record?.awaits === 'commit')
    );
  }

  /** The PRDs that a run would find something to do in. */
  get openPrds(): PrdFile[] {
    return withoutTwins(this.prds).filter((file) =>
      this.storiesOf(file).some(({ state }) => state !== 'done' && state !== 'skipped'),
    );
  }

  get hasUnmerged(): boolean {
    return this.prds.some((file) => this.isUnmerged(file));
  }

  nameOf(path: string): string {
    return relativePath(this.project.root, path);
  }

  /** The reverse of `nameOf`. */
  pathOf(name: string): string {
    return resolve(this.project.root, name);
  }

  /** A file's name in the view. */
  labelOf(path: string, isOneOfSeveral: boolean): string {
    const name = relativePath(realPath(this.workspaceFolder.uri.fsPath), path);
    return isOneOfSeveral || this.isDemo ? `${this.workspaceFolder.name}/${name}` : name;
  }

  prdNamed(name: string): PrdFile | undefined {
    return this.prds.find(({ path }) => path === this.pathOf(name));
  }

  /** The path as the workspace spells it, so that a file opens in the tab that it may have already. */
  uriOf(path: string): vscode.Uri {
    const { uri } = this.workspaceFolder;
    const real = realPath(uri.fsPath);
    return isInside(real, path) ? vscode.Uri.joinPath(uri, relativePath(real, path)) : vscode.Uri.file(path);
  }

  storiesOf(file: PrdFile): StoryView[] {
    const views = this.views.get(file) ?? storyViews(this.nameOf(file.path), file.prd, this.journal);
    this.views.set(file, views);
    return views;
  }

  /** Takes in what any run has recorded since the last look. */
  sync(): void {
    // The folder may become a repository at any time.
    if (!this.journal) this.follow(Journal.of(this.project));
    const wasLive = this.isLive;
    this.isLive = isLive(this.journal);
    this.hasSeenRun ||= this.isLive;
    if (wasLive !== this.isLive) this.reread();
  }

  changed(): void {
    this.views.clear();
    this.listener.onChange();
  }

  /** VS Code gives an extension five seconds to end. After that the watchdog and the next run take over. */
  async stopOwnRun(): Promise<void> {
    this.ownRun?.abort(WINDOW_CLOSED);
    if (this.ownRun && this.journal) await waitForEnd(this.journal, 4);
  }

  dispose(): void {
    clearInterval(this.poll);
    this.feed?.dispose();
    this.ownRun?.abort(WINDOW_CLOSED);
  }

  private follow(journal: Journal | undefined): void {
    if (!journal) return;
    this.journal = journal;
    journal.listen((event) => {
      this.hasSeenRun ||= event.type === 'runStarted';
      // Whoever reads the journal brings its events, so they may come between two polls.
      if (event.type === 'runStarted' || event.type === 'runEnded') queueMicrotask(() => this.sync());
      if (event.type === 'storyDone' || event.type === 'storyReverted' || event.type === 'merged')
        this.reread();
      else this.changed();
      this.listener.onEvent(this, event);
    });
    this.feed = new Feed(journal, (lines, prd) => this.listener.onOutput(this, lines, prd));
    if (isLive(journal)) this.feed.catchUp();
  }
}
