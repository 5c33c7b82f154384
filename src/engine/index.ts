/** The engine's one entry point. Reading a project's state is quick; whatever runs git loads on demand. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { checkoutAt } from '../git/checkout';
import { isInside, readText, relativePath } from '../workspace/files';
import { type PrdFile, readPrdIfPossible } from '../workspace/prdFile';
import { type Project, projectAt } from '../workspace/project';
import type { Overrides } from '../workspace/runOptions';
import type * as Operations from './operations';
import type { Hints } from './present/describe';
import { Feed } from './present/feed';
import { type PrdView, prdView } from './present/prdView';
import type { StoryView } from './present/stories';
import type { JournalEntry } from './protocol/events';
import type { Approval, Decided, RunEnding, RunResult } from './protocol/outcome';
import type { RunClient, RunPreview, RunRequest } from './protocol/requests';
import type {
  Cleaned,
  FileChange,
  LiveWork,
  Mergeable,
  MergeStop,
  PullRequest,
  PullRequestChoices,
} from './protocol/results';
import type { AskedQuestion, JournalState } from './protocol/state';
import type { AttemptRecord } from './protocol/storyRecord';
import type { StoryRef } from './protocol/values';
import { Journal, type ProjectContext } from './store/journal';
import type { NextStep } from './present';
import { nextStep } from './present/nextStep';

const POLL_MS = 200;

export interface Disposable {
  dispose(): void;
}

const operations = (): Promise<typeof Operations> => import('./operations');

/** Opens the project around a folder. It starts no process. `isOpened` says that an editor has the folder open. */
export function openProject(folder: string, options?: { isOpened: boolean }): RalphProject {
  return new RalphProject(() => projectAt(folder, options));
}

export class RalphProject {
  project: Project;
  private readonly journal: Journal;

  constructor(private readonly locate: () => Project) {
    this.project = locate();
    this.journal = new Journal(() => checkoutAt(this.project.root));
  }

  /** Finds the project's folders again, as after `.ralph/` has been made. */
  relocate(): void {
    this.project = this.locate();
  }

  // What there is to show.

  /** What the journal said when it was last read. */
  get state(): JournalState {
    return this.journal.state;
  }

  /** Reads the journal, and says whether a run is under way in any process. */
  get isLive(): boolean {
    return this.journal.isLive;
  }

  /** This very object is running or changing something in the checkout. */
  get isWorking(): boolean {
    return this.journal.isLockedHere;
  }

  get openQuestions(): AskedQuestion[] {
    return this.journal.openQuestions;
  }

  viewOf({ path, prd }: PrdFile): PrdView {
    return prdView(relativePath(this.project.root, path), prd, this.journal);
  }

  storiesOf(file: PrdFile): StoryView[] {
    return this.viewOf(file).stories;
  }

  /** Where a picture of the journal's is, unless it has been cleaned up. */
  pictureAt(path: string): string | undefined {
    const place = resolve(this.journal.dir, path);
    return isInside(this.journal.dir, place) && existsSync(place) ? place : undefined;
  }

  /** The PRDs of the latest run, read afresh. */
  viewsOfRun(): PrdView[] {
    return (this.state.run?.start.prds ?? [])
      .flatMap(
        (name) =>
          readPrdIfPossible(resolve(this.project.root, name), this.state.prds.get(name)?.settings) ?? [],
      )
      .map((file) => this.viewOf(file));
  }

  nextStep(ending: RunEnding): NextStep | undefined {
    const config = this.journal.isInRepository
      ? readText(join(this.journal.checkout.commonDir, 'config'))
      : '';
    return nextStep(ending, this.viewsOfRun(), config?.includes('[remote "') === true);
  }

  /** Reports each new event, whichever process records it. */
  watch(onEvent: (event: JournalEntry) => void): Disposable {
    const unlisten = this.journal.listen(onEvent);
    const poll = setInterval(() => this.journal.sync(), POLL_MS).unref();
    return {
      dispose() {
        unlisten();
        clearInterval(poll);
      },
    };
  }

  /** Reports the events and the transcripts as lines for a terminal. */
  follow(show: (lines: string, prd?: string) => void, hints?: Hints): Disposable {
    return new Feed(this.journal, show, hints);
  }

  // Runs.

  async preview(request: RunRequest): Promise<RunPreview> {
    return (await operations()).previewRun(this.context, request);
  }

  /** Cleans up after a run that was killed, and returns what there is to tell. */
  async recover(signal: AbortSignal): Promise<string[]> {
    return (await operations()).recoverIfCrashed(this.context, signal);
  }

  /** Resolves when the run has ended. While another run is at work, a request for one story joins its queue. */
  async start(request: RunRequest, client: RunClient): Promise<RunResult> {
    return (await this.withSecretsKnown()).start(this.context, request, client);
  }

  /** Resolves with nothing once the run is under way in a process of its own, and otherwise with why it is not. */
  async startInBackground(request: RunRequest, client: RunClient): Promise<RunResult | undefined> {
    return (await this.withSecretsKnown()).startInBackground(this.context, request, client);
  }

  /** Starts the last run again, with its own request and these changes. */
  async resume(client: RunClient, changes?: Overrides): Promise<RunResult> {
    return (await this.withSecretsKnown()).resume(this.context, client, changes);
  }

  /** What `resume` would start, for a run in the background or at a later time. */
  async requestToResume(client: RunClient, changes?: Overrides): Promise<RunRequest> {
    return (await operations()).requestToResume(this.context, client, changes);
  }

  /** Steers the run that is under way, in any process. */
  async steer(action: 'pause' | 'resume' | 'stop'): Promise<void> {
    (await operations()).signalRun(this.context, action);
  }

  async waitForEnd(seconds: number): Promise<boolean> {
    return (await operations()).waitForEnd(this.context, seconds);
  }

  /** Without a choice, it dismisses the question. False if the question is no longer open. */
  async answer(questionId: string, choiceId: string | undefined, note?: string): Promise<boolean> {
    return (await this.withSecretsKnown()).answer(this.context, questionId, choiceId, note);
  }

  // One story.

  async approve(story: StoryRef, client: RunClient): Promise<Approval> {
    return (await this.withSecretsKnown()).approve(this.context, story, client);
  }

  async reject(story: StoryRef, note: string): Promise<Decided> {
    return (await this.withSecretsKnown()).reject(this.context, story, note);
  }

  async retry(story: StoryRef, note?: string): Promise<Decided> {
    return (await this.withSecretsKnown()).retry(this.context, story, note);
  }

  /** Returns what to tell the user. */
  async skip(story: StoryRef): Promise<string> {
    return (await operations()).skip(this.context, story);
  }

  /** Returns what to tell the user. */
  async revert(story: StoryRef, client: RunClient): Promise<string> {
    return (await this.withSecretsKnown()).revertStory(this.context, story, client);
  }

  /** Returns what to tell the user. */
  async restore(story: StoryRef, signal: AbortSignal): Promise<string> {
    return (await operations()).restoreStory(this.context, story, signal);
  }

  async changesOf(story: StoryRef): Promise<FileChange[]> {
    return (await operations()).changedFiles(this.context, story);
  }

  /** Where a story is being built right now, and what has changed there so far. */
  async liveWork(story: StoryRef): Promise<LiveWork | undefined> {
    return (await operations()).liveWork(this.context, story);
  }

  /** Hands the story's patch over piece by piece. */
  async streamPatch(story: StoryRef, onOutput: (bytes: Buffer) => void): Promise<void> {
    return (await operations()).streamStoryPatch(this.context, story, onOutput);
  }

  async promptFor(story: StoryRef, overrides: Overrides): Promise<string> {
    return (await this.withSecretsKnown()).nextPrompt(this.context, story, overrides);
  }

  async transcriptOf(attempt: AttemptRecord): Promise<string> {
    return (await operations()).attemptText(this.context, attempt);
  }

  // Finished work.

  async fileAt(revision: string, path: string): Promise<Buffer | undefined> {
    return (await operations()).fileAt(this.project.root, revision, path);
  }

  /** The report as Markdown. `prd` narrows it to the PRD at that path. */
  async report(prd?: string): Promise<string> {
    const name = prd && relativePath(this.project.root, prd);
    return (await operations()).reportOf(
      this.context,
      { onDisk: (path) => join(this.context.journal.dir, path) },
      name,
    );
  }

  /** One earlier run as it was when it ended. Without an ID, the list of all runs. */
  async reportOfRun(id?: string): Promise<string> {
    const { listOfRuns, reportOfRun } = await operations();
    return id === undefined ? listOfRuns(this.context) : reportOfRun(this.context, id);
  }

  /** The report as linked pages and pictures, by path. `changes` gives the path that shows a story's diff. */
  async reportPage(path: string, changes: (story: StoryRef) => string): Promise<Buffer | undefined> {
    return (await operations()).reportPage(this.context, path, changes);
  }

  /** Asks git where the work on these PRDs is now, which the views then go by. Returns whether that may have changed. */
  async readGit(files: readonly PrdFile[]): Promise<boolean> {
    return this.state.run !== undefined && (await import('./branches/readGit')).readGit(this.context, files);
  }

  /** `withMissing` adds the PRDs that only their branches have. */
  async mergeable(files: readonly PrdFile[], withMissing?: boolean): Promise<Mergeable[]> {
    return (await operations()).mergeable(this.context, files, withMissing);
  }

  async changesOn(branch: string): Promise<FileChange[]> {
    return (await operations()).branchChanges(this.context, branch);
  }

  async merge(
    branches: readonly Mergeable[],
    client: RunClient,
    checks?: string[],
  ): Promise<MergeStop | undefined> {
    return (await this.withSecretsKnown()).merge(this.context, branches, client, checks);
  }

  /** Returns the files that conflict. */
  async beginManualMerge(branch: string): Promise<string[]> {
    return (await operations()).beginManualMerge(this.context, branch);
  }

  async draftPullRequest(file: PrdFile, choices?: PullRequestChoices): Promise<PullRequest> {
    return (await this.withSecretsKnown()).draftPullRequest(this.context, file, choices);
  }

  /** Returns the pull request's address. */
  async openPullRequest(file: PrdFile, draft: PullRequest, signal: AbortSignal): Promise<string> {
    return (await this.withSecretsKnown()).openPullRequest(this.context, file, draft, signal);
  }

  async clean(
    signal: AbortSignal,
    confirmAll?: (refs: string[]) => Promise<boolean>,
  ): Promise<Cleaned | undefined> {
    return (await operations()).clean(this.context, signal, confirmAll);
  }

  private get context(): ProjectContext {
    this.journal.sync();
    return { project: this.project, journal: this.journal };
  }

  /** For whatever stores or sends text. */
  private async withSecretsKnown(): Promise<typeof Operations> {
    const loaded = await operations();
    await loaded.learnSecrets(this.project.root);
    return loaded;
  }
}
