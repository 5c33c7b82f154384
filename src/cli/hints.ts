/** What to type next, for each problem that the command line has an answer to. */
import type { Problem } from '../base/problem';

function hintFor(problem: Problem): string | undefined {
  switch (problem.code) {
    case 'unknown-model':
      return '--model or MODEL names the model.';
    case 'no-sandbox':
      return '--no-sandbox runs without it.';
    case 'tool-denied':
      return "The agent's own settings, or --agent-arg, can allow that.";
    case 'cost-unknown':
      return 'Use --max-iterations or --max-minutes.';
    case 'permissions-in-config':
      return '--permissions sets them for one run.';
    case 'prd-missing':
      return '"ralph list" shows the PRDs here, and "ralph init" starts one.';
    case 'prd-invalid':
      return problem.isCutShort ? '"ralph check" lists them all.' : undefined;
    case 'open-work':
      return '"ralph check" says what to do about each.';
    case 'story-missing':
      return '"ralph status" lists the stories.';
    case 'run-missing':
      return '"ralph report --run" lists the runs.';
    case 'not-done':
      return `"ralph ${problem.needsReview ? 'reject' : 'retry'} ${problem.story} --note …" gives your note to its next attempt.`;
    case 'story-too-large':
      return `"ralph split ${problem.story}" has an agent do that.`;
    case 'needs-commits':
      return 'Leave out --no-commit.';
    case 'busy':
      return '"ralph stop" ends it.';
    case 'no-run':
      return '"ralph run" starts one.';
    case 'awaits-merge':
      return `"ralph merge${problem.prds.length > 1 ? ' --all' : ''}" brings it in.`;
    case 'dirty-tree':
      return '--isolation worktree leaves them as they are.';
    case 'unfinished-work':
      return 'Run again with --yes to resume from them, or in a terminal to choose.';
    case 'json-twin':
      return '--yes runs the Markdown anyway.';
    case 'checks-fail-already':
      return '--baseline require has the first story fix it, and --baseline ignore counts it once it passes.';
    case 'unknown-commands':
      return 'Run this in a terminal, or start a new run with your own flags.';
    case 'needs-go-ahead':
      return `"ralph approve ${problem.story}" lets the next run build it, and "ralph skip ${problem.story}" leaves it out.`;
    case 'needs-review':
      return `"ralph diff ${problem.story}" shows its changes. Then: "ralph approve ${problem.story}", or "ralph reject ${problem.story} --note …".`;
    default:
      return undefined;
  }
}

export function hintsFor(problems: readonly Problem[]): string[] {
  return [...new Set(problems.flatMap((problem) => hintFor(problem) ?? []))];
}

export function withHints({
  message,
  problems = [],
}: {
  message: string;
  problems?: readonly Problem[];
}): string {
  return [message, ...hintsFor(problems)].join('\n');
}
