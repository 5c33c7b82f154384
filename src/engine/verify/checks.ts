import { joinParts, listed, oneLine, shorten } from '../../base/text';
import type { Prd, Story } from '../../prd/model';
import { isFailed, nameOf } from '../../testRunners/results';
import { detectChecks, ranNoTests } from '../../workspace/checks';
import type { Settings } from '../../workspace/settings';
import { countsText } from '../present/evidence';
import type { CheckResult, Failure } from '../protocol/values';
import type { RepoSession, WorkingFolder } from '../session/session';
import { notice } from '../store/journal';
import { SUMMARY_MARK } from '../store/readTranscript';
import { type AgentLog, NO_LOG, quietly } from '../store/transcript';
import {
  countsOf,
  failureDetail,
  judgeCheck,
  type JudgedCheck,
  mayBeFlaky,
  type OldTests,
} from './judgeCheck';
import { withRefusals } from './refused';
import { type CheckOutput, runCounted, runUncounted, type Suite } from './runCheck';
import { TestHistory } from './tests/history';

export interface CheckRun {
  results: CheckResult[];
  suite: Suite;
  failure?: Failure;
}

const MOST_FLAKY = 20;
const SLOW_MS = 15_000;
const SHOWN_LINES = 12;

/** The checks of one PRD. */
export class CheckList {
  private readonly known: Set<string>;
  private readonly isDetected: boolean;
  /** Failing before the first story; each counts from the first time that it passes. */
  readonly excused = new Set<string>();
  /** Failing before the first story, which has to fix it. */
  inherited?: Failure & { commands: string[]; log?: string };
  /** The untracked files that they wrote before the first story. An agent that runs them leaves these too. */
  outputs: string[] = [];
  readonly history = new TestHistory();
  /** They fail only while Ralph counts their tests, and say this. */
  readonly uncountable = new Map<string, string>();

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

  /** Stops at the first failure of a story's checks. Without a story there is no work to judge, and it finds them all. */
  async run(
    session: RepoSession,
    place: WorkingFolder,
    log: AgentLog,
    {
      story,
      old,
      commands = this.commands(place, story),
    }: { story?: Pick<Story, 'checks'>; old?: OldTests; commands?: readonly string[] } = {},
  ): Promise<CheckRun> {
    const results: CheckResult[] = [];
    const suite = new Map<string, CheckOutput>();
    let failure: Failure | undefined;
    for (const command of commands) {
      const started = performance.now();
      const isExcused = this.excused.has(command) && !story?.checks.includes(command);
      const before = old?.suite.get(command)?.tests ?? [];
      const runOnce = async (): Promise<JudgedCheck> => {
        const slow = setTimeout(() => log.line(`Still running ${command}`), SLOW_MS);
        return session.crowd
          .run(
            async () =>
              judgeCheck(await this.runOne(session, place, log, command, !story), before, isExcused),
            ({ outcome }) => outcome === 'failed',
            () => log.line(`${command} failed beside other checks. Running it again alone`),
          )
          .finally(() => clearTimeout(slow));
      };
      const first = await runOnce();
      const check = old && mayBeFlaky(first, before, old) ? await runAgain(log, runOnce) : first;
      suite.set(command, check);
      if (ranNoTests(command, check.exitCode)) continue;

      const { outcome, tests } = check;
      const flaky =
        check !== first && outcome !== 'failed' ? first.blamed.slice(0, MOST_FLAKY).map(nameOf) : undefined;
      results.push({
        command,
        outcome,
        seconds: Math.round(performance.now() - started) / 1000,
        tests: countsOf(tests),
        flaky,
      });
      if (flaky)
        notice(
          session,
          `"${command}" failed once on ${listed(flaky.map((name) => `"${name}"`))} and then passed twice, so Ralph treats that as flaky.`,
        );
      const how = endingOf(check, session.settings.checkTimeoutSeconds);
      log.line(
        joinParts([`${outcome === 'passed' ? '✓' : '✗'} ${command} ${how}`, countsText(countsOf(tests))]),
      );
      if (outcome !== 'failed') continue;
      log.write(briefly(failureDetail(check)));
      const which =
        isExcused || check.exitCode === 0
          ? ` These tests did not fail before: ${listed(check.blamed.map(nameOf))}.`
          : '';
      failure ??= withRefusals(
        { reason: `The check "${command}" ${how}.${which}`, detail: failureDetail(check) },
        check.refusals,
      );
      if (story) break;
    }
    return { results, suite, failure };
  }

  /** Counting must never be why a check fails, so where it may be, the check runs without. */
  private async runOne(
    session: RepoSession,
    place: WorkingFolder,
    log: AgentLog,
    command: string,
    isUntouched: boolean,
  ): Promise<CheckOutput> {
    const quiet = quietly(log);
    quiet.line(`$ ${command}`);
    if (session.settings.proof === 'off' || this.uncountable.has(command))
      return runUncounted(session, place, quiet, command);
    const counted = await runCounted(session, place, quiet, command);
    const isUnexplained = counted.exitCode !== 0 && !counted.timedOut && !counted.tests.some(isFailed);
    if (!isUnexplained || !(isUntouched || counted.blamesCounting)) return counted;
    const plain = await runUncounted(session, place, NO_LOG, command);
    if (plain.exitCode !== 0) return counted;
    // It may just be flaky.
    const again = counted.blamesCounting ? counted : await runCounted(session, place, NO_LOG, command);
    if (again.exitCode === 0) return again;
    this.uncountable.set(command, shorten(oneLine(counted.excerpt), 200));
    log.line('It passes when Ralph does not count its tests');
    return plain;
  }
}

function briefly(detail: string): string {
  const lines = detail.split('\n').filter((line) => line.trim());
  const shown =
    lines.length > SHOWN_LINES + 1
      ? [...lines.slice(0, SHOWN_LINES), '… the transcript has all of it']
      : lines;
  return shown.map((line) => `${SUMMARY_MARK}  ${shorten(line, 200)}\n`).join('');
}

async function runAgain(log: AgentLog, runOnce: () => Promise<JudgedCheck>): Promise<JudgedCheck> {
  log.line('Only old tests have failed. They count as flaky if the check now passes twice in a row');
  const second = await runOnce();
  return second.outcome === 'failed' ? second : runOnce();
}

function endingOf({ outcome, timedOut, exitCode }: JudgedCheck, timeoutSeconds: number): string {
  if (outcome === 'passed') return 'passed';
  const how = timedOut
    ? `timed out after ${timeoutSeconds} seconds`
    : exitCode === 0
      ? 'exited with 0, but a test failed'
      : 'failed';
  return outcome === 'ignored' ? `${how}, as it did before the run` : how;
}
