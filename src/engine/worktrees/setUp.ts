/** Runs each step of a worktree's set-up again only when what it depends on has changed. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { lastLines } from '../../agents/call';
import { listed } from '../../base/text';
import { formatDuration } from '../../base/time';
import { pathMatcher } from '../../git/paths';
import { statOf } from '../../git/workingFiles';
import { hashOf } from '../../workspace/userState';
import { RunEnd } from '../protocol/outcome';
import type { RepoSession } from '../session/session';
import { noticeOnce } from '../store/journal';
import { quietly } from '../store/transcript';
import { runGitHook } from './gitHooks';
import { stateFolderOf } from './location';
import { measure, mirror } from './mirror';
import { type SetUpContext, setUpSteps, type Step } from './setUpSteps';
import { type WorktreeState, writeWorktreeState } from './state';
import type { SetUpFailure, Worktree } from './worktree';

// Of a larger output, such as a database's folder, Ralph keeps no copy.
const LARGEST_OUTPUT = { files: 2000, bytes: 30 * 1024 * 1024 };

export class SetUp {
  /** The steps that have failed in this run, by the hash of their inputs. */
  private readonly failures = new Map<string, SetUpFailure>();
  private lastCommit?: string;
  /** Holds the outputs as the set-up wrote them, since a failed story's checks may write over them. */
  private readonly outputsFolder: string;

  constructor(
    private readonly session: RepoSession,
    private readonly worktree: Worktree,
  ) {
    this.outputsFolder = join(stateFolderOf(worktree.root), 'outputs');
  }

  async restoreOutputs({ outputs }: WorktreeState): Promise<void> {
    for (const path of outputs.filter((each) => statOf(this.outputsFolder, each)))
      await mirror(join(this.outputsFolder, path), join(this.worktree.root, path), {
        signal: this.session.signal,
        keepsLink: true,
      });
  }

  /** Notes what it has done in the context's state. `known` are the untracked files that are not its outputs. */
  async run(context: SetUpContext, known: readonly string[]): Promise<SetUpFailure | undefined> {
    const { session, worktree, state, log, commit, isAfresh } = context;
    const steps = await setUpSteps(context);
    const due = steps.filter((step) => {
      const hash = hashOfInputs(step);
      return isAfresh || (state.steps[step.key] !== hash && !this.failures.has(hash));
    });
    const hasHook = steps.some((step) => step.key === 'post-checkout' && !due.includes(step));
    if (hasHook)
      await runGitHook(
        session,
        worktree,
        quietly(log),
        'post-checkout',
        this.lastCommit ?? commit,
        commit,
        '1',
      );
    this.lastCommit = commit;
    if (due.length > 0) await this.runSteps(context, due, known);
    else if (hasHook) await worktree.files.resetFiles(commit);
    return this.failures.size > 0
      ? steps.flatMap((step) => this.failures.get(hashOfInputs(step)) ?? [])[0]
      : undefined;
  }

  private async runSteps(
    { state, log, commit }: SetUpContext,
    steps: readonly Step[],
    known: readonly string[],
  ): Promise<void> {
    const started = performance.now();
    const done: string[] = [];
    const failed = new Map<Step, SetUpFailure>();
    writeWorktreeState(this.worktree.root, Object.assign(state, { isWhole: false }));
    for (const step of steps) {
      const failure = await step.run((what) => done.push(what));
      if (failure)
        log.line(
          `✗ ${failure.command} failed${failure.isUsable ? ', so the worktree has your own packages as they are' : ''}`,
        );
      if (failure && !failure.isUsable) failed.set(step, failure);
    }
    if (done.length > 0)
      log.line(
        `✓ Set up a worktree: ${listed(done)} · ${formatDuration((performance.now() - started) / 1000)}`,
      );
    // A build's cache that is not there to copy is no reason to look at every file.
    if (done.length + failed.size > 0 || steps.some(({ key }) => key === 'post-checkout')) {
      await this.noteOutputs(state, known);
      await this.worktree.files.resetFiles(commit);
    }
    for (const step of steps) {
      const [hash, failure] = [hashOfInputs(step), failed.get(step)];
      if (failure) this.failures.set(hash, failure);
      else this.failures.delete(hash);
      state.steps[step.key] = failure ? '' : hash;
    }
  }

  private async noteOutputs(state: WorktreeState, known: readonly string[]): Promise<void> {
    const { root, files } = this.worktree;
    const { ignored, unstaged, nested } = await files.status();
    const isKnown = pathMatcher(known.flatMap((path) => [path, path.replace(/\/$/, '')]));
    const written = [
      ...ignored,
      ...nested.filter((path) => path.endsWith('/')),
      ...unstaged.flatMap(({ path, kind }) => (kind === 'added' ? path : [])),
    ];
    const fresh = written.filter((path) => !isKnown(path) && !path.includes('__pycache__'));
    state.outputs = [...new Set([...state.outputs, ...fresh])].filter((path) => statOf(root, path));
    for (const path of state.outputs.filter((each) => !/(?:node_modules|venv)\/$/.test(each))) {
      const size = await measure(join(root, path), undefined, LARGEST_OUTPUT.files);
      const copy = join(this.outputsFolder, path);
      if (size.files > 0 && size.files < LARGEST_OUTPUT.files && size.bytes < LARGEST_OUTPUT.bytes)
        await mirror(join(root, path), copy, { signal: this.session.signal, keepsLink: true });
      else rmSync(copy, { recursive: true, force: true });
    }
  }
}

function hashOfInputs(step: Step): string {
  return hashOf(step.inputs());
}

/** For the user's own commit, on which a failure is no story's fault. */
export function reportSetUpFailure(session: RepoSession, failure: SetUpFailure | undefined): void {
  if (!failure) return;
  const cause = `"${failure.command}" failed in a worktree`;
  if (failure.source === 'config')
    throw new RunEnd(
      'failed',
      `${cause}. Fix it, or change "worktree.setup" in the config.\n${lastLines(failure.output, 8).join('\n')}`.trim(),
    );
  noticeOnce(
    session,
    `${cause}, so the checks may lack their packages there. To use another command, set "worktree.setup" in the config.`,
    { code: 'setup-failed' },
  );
}
