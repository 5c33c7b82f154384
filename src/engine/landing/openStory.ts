/** A story while it has a slot. Each change is on disk before the step that it announces, for the sake of a crash. */
import { existsSync, rmSync } from 'node:fs';
import { writeState } from '../../workspace/files';
import type { StoryRef } from '../protocol/values';
import type { RepoSession } from '../session/session';
import type { Slot } from '../worktrees/worktrees';
import type { Candidate } from './candidate';
import type { PrdFiles } from './prdFiles';
import { recordPath, type RecoveryRecord } from './recoveryRecord';
import type { Target } from './target';

export interface StoryPlace {
  session: RepoSession;
  slot: Slot;
  prdFiles: PrdFiles;
  target: Target;
}

export class OpenStory implements StoryPlace {
  readonly session: RepoSession;
  readonly slot: Slot;
  readonly prdFiles: PrdFiles;
  readonly target: Target;
  /** The agent's files that no commit would hold. */
  leftOut: string[] = [];
  private current?: Candidate;
  private releaseTurn?: () => void;

  constructor(
    { session, slot, prdFiles, target }: StoryPlace,
    readonly ref: StoryRef,
  ) {
    [this.session, this.slot, this.prdFiles, this.target] = [session, slot, prdFiles, target];
  }

  /** The story's work so far. */
  get candidate(): Candidate {
    if (!this.current) throw new TypeError('The story has no candidate yet.');
    return this.current;
  }

  set candidate(candidate: Candidate) {
    this.current = candidate;
    if (candidate.changes.length > 0 || existsSync(recordPath(this.session.journal, this.slot.name)))
      this.write({});
    this.slot.agent.noteUnsavedWork(false);
  }

  /** From now until the next candidate, the work is whatever the agent's folder holds. */
  handToAgent(excepted: readonly string[]): void {
    const { agent } = this.slot;
    agent.noteUnsavedWork(true);
    this.write({
      agent: {
        root: agent.root,
        parent: this.candidate.parent,
        excepted: [...agent.givenPaths, ...excepted],
      },
    });
  }

  noteLanding(landing: RecoveryRecord['landing']): void {
    this.write({ landing });
  }

  /** From then until `endTurn`, no other story of the PRD lands. */
  async takeTurn(): Promise<void> {
    this.releaseTurn ??= await this.target.turn.acquire();
  }

  endTurn(): void {
    this.releaseTurn?.();
    this.releaseTurn = undefined;
  }

  /** Nothing is left to take up. */
  close(): void {
    rmSync(recordPath(this.session.journal, this.slot.name), { force: true });
  }

  private write(step: Pick<RecoveryRecord, 'agent' | 'landing'>): void {
    const { session, slot, prdFiles, ref, current } = this;
    const candidate = current?.changes.length ? { from: current.parent, to: current.commit } : undefined;
    const record: RecoveryRecord = {
      version: 3,
      run: session.id,
      ref,
      paths: prdFiles.paths,
      candidate,
      leftOut: { root: slot.agent.root, paths: this.leftOut },
      ...step,
    };
    writeState(recordPath(session.journal, slot.name), JSON.stringify(record));
  }
}
