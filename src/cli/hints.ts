/** What to type next, for each problem that the command line has an answer to. */
import type { Problem } from '../base/problem';

function hintFor(problem: Problem): string | undefined {
  switch (problem.code) {
    case 'agent-missing':
      return '--agent chooses an agent, and --agent-command gives Ralph a command of your own.';
    case 'unknown-model':
      return 'Choose the model with --model or MODEL.';
    case 'no-sandbox':
      return 'To run without the sandbox, add --no-sandbox.';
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
    case 'story-too-large':
      return `"ralph split ${problem.story}" has an agent split it.`;
    case 'may-overrule':
      return `Only the reviewer objects. If you disagree, "ralph approve ${problem.story}" commits the work.`;
    case 'app-fails':
      return 'If a story is to fix the app, add --baseline ignore.';
    case 'needs-commits':
      return 'Leave out --no-commit.';
    case 'needs-sync':
      return '"ralph sync" brings the branch up to date.';
    case 'busy':
      return '"ralph stop" ends it.';
    case 'no-run':
      return '"ralph run" starts one.';
    case 'awaits-merge':
      return `"ralph merge${problem.prds.length > 1 ? ' --all' : ''}" merges it into your branch.`;
    case 'unfinished-work':
      return 'Run again with --yes to resume from them, or in a terminal to choose.';
    case 'json-twin':
      return 'To run the Markdown anyway, add --yes.';
    case 'checks-fail-already':
      return 'If it fails there too, add --baseline require to have the first story fix it, or --baseline ignore to ignore it until it has passed once.';
    case 'unknown-commands':
      return 'Run this in a terminal, or start a new run with your own flags.';
    case 'needs-go-ahead':
      return `"ralph approve ${problem.story}" lets the next run build it, and "ralph skip ${problem.story}" leaves it out.`;
    case 'needs-review':
      return `"ralph diff ${problem.story}" shows its changes. Then: "ralph approve ${problem.story}", or "ralph refine ${problem.story} --note …".`;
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
