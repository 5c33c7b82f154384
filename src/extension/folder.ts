import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as vscode from 'vscode';
import { type Disposable, openProject, type RalphProject } from '../engine';
import type { PrdView, RunStatus, StoryView } from '../engine/present';
import { runStatus } from '../engine/present';
import { type JournalEntry, type JournalState, RunEnd } from '../engine/protocol';
import { defaultPrds, findAll } from '../workspace/discover';
import { locationMatcher } from '../workspace/extraLocations';
import { isInside, realPath, relativePath } from '../workspace/files';
import { isIgnored } from '../workspace/locations';
import { type PrdFile, readPrd, readPrdIfPossible } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import { withoutTwins } from '../workspace/twins';
import { prdLocations } from './settings';

export interface FolderListener {
  onChange(): void;
  onEvent(folder: Folder, event: JournalEntry): void;
  onOutput(folder: Folder, lines: string, prd: string | undefined): void;
}

const WINDOW_CLOSED = new RunEnd(
  'stopped',
  'Stopped, because its window was closed. The next run continues from here.',
  { code: 'window-closed' },
);
const POLL_MS = 200;
const GIT_POLL_MS = 5000;

/** One workspace folder: its PRDs, and whatever runs them, in this window or in a terminal. */
export class Folder implements vscode.Disposable {
  readonly engine: RalphProject;
  prds: PrdFile[] = [];
  isLive = false;
  /** Stops the run that this window has started here. */
  ownRun?: AbortController;
  /** Whether this window has seen the latest run at work. */
  hasSeenRun = false;
  /** The IDs of the questions that this window has shown. */
  readonly shownQuestions = new Set<string>();
  ready: Promise<void>;
  private readonly following: Disposable;
  private feed?: Disposable;
  private readonly views = new Map<PrdFile, PrdView>();
  /** PRDs in no usual place, which the user has opened. */
  private readonly opened = new Set<string>();
  private readonly poll = setInterval(() => this.sync(), POLL_MS);
  private readonly gitPoll = setInterval(() => void this.readGit(), GIT_POLL_MS);
  private isReadingGit = false;

  constructor(
    readonly workspaceFolder: vscode.WorkspaceFolder,
    private readonly listener: FolderListener,
    /** It is no part of the workspace. */
    readonly isDemo = false,
  ) {
    this.engine = openProject(workspaceFolder.uri.fsPath, { isOpened: true });
    this.following = this.engine.watch((event) => this.onEvent(event));
    // Other extensions wait while this one activates, so the search comes after that.
    this.ready = nextTurn().then(() => {
      this.feed = this.engine.follow((lines, prd) => listener.onOutput(this, lines, prd));
      return this.search();
    });
  }

  get project(): Project {
    return this.engine.project;
  }

  /** The latest run. */
  get run(): JournalState['run'] {
    return this.engine.state.run;
  }

  /** Looks for PRDs afresh. */
  async search(): Promise<void> {
    this.engine.relocate();
    const { prds, taskLists } = await findAll(this.project, locationMatcher(prdLocations()));
    const found = [...prds, ...taskLists];
    const others = [...this.opened].filter((path) => !found.some((file) => file.path === path));
    this.prds = [
      ...found,
      ...others.flatMap((path) => readPrdIfPossible(path) ?? []).filter(({ prd }) => !isIgnored(prd)),
    ];
    this.sync();
    this.changed();
    void this.readGit();
  }

  private async readGit(): Promise<void> {
    if (!vscode.workspace.isTrusted || this.isReadingGit) return;
    this.isReadingGit = true;
    // The next poll tries again, so a git that is busy is not worth a message.
    if (await this.engine.readGit(this.prds).catch(() => false)) this.changed();
    this.isReadingGit = false;
  }

  /** Reads the known PRDs again. */
  reread(): void {
    this.prds = this.prds
      .flatMap(({ path }) => readPrdIfPossible(path) ?? [])
      .filter(({ prd }) => !isIgnored(prd));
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
    return this.viewOf(file).unmergedOn !== undefined;
  }

  /** Those that a command takes when none is named. */
  get defaultPrds(): PrdFile[] {
    return defaultPrds({
      prds: this.prds.filter(({ prd }) => !prd.workflow),
      taskLists: this.prds.filter(({ prd }) => prd.workflow),
    });
  }

  /** The PRDs that a run would find something to do in. */
  get openPrds(): PrdFile[] {
    return withoutTwins(this.defaultPrds).filter((file) => this.hasWork(file));
  }

  hasWork(file: PrdFile): boolean {
    return this.storiesOf(file).some(
      ({ state, refinement }) => (state !== 'done' && state !== 'skipped') || refinement === 'pending',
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

  viewOf(file: PrdFile): PrdView {
    const view = this.views.get(file) ?? this.engine.viewOf(file);
    this.views.set(file, view);
    return view;
  }

  storiesOf(file: PrdFile): StoryView[] {
    return this.viewOf(file).stories;
  }

  /** How the latest run and its PRDs stand. */
  get status(): RunStatus | undefined {
    const files = this.run?.start.prds.map((name) => this.prdNamed(name)) ?? [];
    // A run from a terminal may work on a PRD that the view does not list.
    const isListed = files.every((file) => file !== undefined);
    return runStatus(
      this.engine,
      isListed ? files.map((file) => this.viewOf(file)) : this.engine.viewsOfRun(),
    );
  }

  /** Takes in what any run has recorded since the last look. */
  sync(): void {
    const wasLive = this.isLive;
    this.isLive = this.engine.isLive;
    this.hasSeenRun ||= this.isLive;
    if (wasLive !== this.isLive) this.reread();
  }

  /** Brings back a question whose notification has gone. False if none is open. */
  askAgain(): boolean {
    this.shownQuestions.clear();
    this.changed();
    return this.engine.openQuestions.length > 0;
  }

  changed(): void {
    this.views.clear();
    this.listener.onChange();
  }

  /** VS Code gives an extension five seconds to end. After that the watchdog and the next run take over. */
  async stopOwnRun(): Promise<void> {
    this.ownRun?.abort(WINDOW_CLOSED);
    if (this.ownRun) await this.engine.waitForEnd(4);
  }

  dispose(): void {
    clearInterval(this.poll);
    clearInterval(this.gitPoll);
    this.following.dispose();
    this.feed?.dispose();
    this.ownRun?.abort(WINDOW_CLOSED);
  }

  private onEvent(event: JournalEntry): void {
    this.hasSeenRun ||= event.type === 'runStarted' || event.type === 'questionAsked';
    // Whoever reads the journal brings its events, so they may come between two polls.
    if (event.type === 'runStarted' || event.type === 'runEnded') queueMicrotask(() => this.sync());
    if (event.type === 'storyDone' || event.type === 'storyReverted' || event.type === 'merged')
      this.reread();
    else this.changed();
    this.listener.onEvent(this, event);
  }
}
