import type { Prd, Story } from '../../prd/model';
import { detectChecks, ranNoTests } from '../../workspace/checks';
import type { Settings } from '../../workspace/settings';
import { type RepoSession, runLogged, type WorkingFolder } from '../checkout/session';
import type { CheckResult, Failure } from '../protocol/values';
import type { Transcript } from '../store/transcript';

export interface CheckRun {
  results: CheckResult[];
  failure?: Failure;
}

/** The checks of one PRD. */
export class CheckList {
  private readonly known: Set<string>;
  private readonly isDetected: boolean;
  /** Failing before the first story; each counts from the first time that it passes. */
  readonly excused = new Set<string>();
  /** Failing before the first story, which has to fix it. */
  inherited?: Failure;
  /** The files and folders that they wrote before the first story. */
  outputs: string[] = [];

  constructor(settings: Pick<Settings, 'checks'>, prd: Prd, place: WorkingFolder) {
    const given = settings.checks ?? (prd.checks.length > 0 ? prd.checks : undefined);
    this.isDetected = given === undefined;
    this.known = new Set(given ?? detectChecks(place.folder, place.root));
  }

  /** Detection looks again each time and only ever adds, so removing a script removes no check. */
  commands(place: WorkingFolder, story?: Pick<Story, 'checks'>): string[] {
    const detected = this.isDetected ? detectChecks(place.folder, place.root) : [];
    return [...new Set([...this.known, ...detected, ...(story?.checks ?? [])])];
  }

  excuse(commands: readonly string[]): void {
    for (const command of commands) this.excused.add(command);
  }

  excuseFailed(results: readonly CheckResult[]): void {
    this.excuse(results.filter(({ outcome }) => outcome === 'failed').map(({ command }) => command));
  }

  /** Only work that has landed changes what the later stories must pass. */
  noteLanded(results: readonly CheckResult[], story: Story): void {
    this.inherited = undefined;
    for (const { command } of results.filter(({ outcome }) => outcome === 'passed')) {
      this.excused.delete(command);
      if (!story.checks.includes(command)) this.known.add(command);
    }
  }

  /** Stops at the first failure, unless it is to find them all. */
  async run(
    session: RepoSession,
    place: WorkingFolder,
    log: Transcript,
    { story, findsAll }: { story?: Pick<Story, 'checks'>; findsAll?: boolean } = {},
  ): Promise<CheckRun> {
    const results: CheckResult[] = [];
    let failure: Failure | undefined;
    for (const command of this.commands(place, story)) {
      log.line(`$ ${command}`);
      const started = performance.now();
      const { exitCode, output, timedOut } = await runLogged(session, log, { command, cwd: place.folder });
      if (ranNoTests(command, exitCode)) continue;
      const isExcused = this.excused.has(command) && !story?.checks.includes(command);
      const outcome = exitCode === 0 ? 'passed' : isExcused ? 'ignored' : 'failed';
      results.push({ command, outcome, seconds: Math.round(performance.now() - started) / 1000 });
      const how = timedOut ? `timed out after ${session.settings.checkTimeoutSeconds} seconds` : 'failed';
      log.line(
        outcome === 'passed'
          ? `✓ ${command} passed`
          : `✗ ${command} ${how}${isExcused ? ', as it did before the run' : ''}`,
      );
      if (outcome !== 'failed') continue;
      failure ??= { reason: `The check "${command}" ${how}.`, detail: output };
      if (!findsAll) break;
    }
    return { results, failure };
  }
}
