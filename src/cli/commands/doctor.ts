import { ADAPTERS, findProgram } from '../../agents/choose';
import { paint } from '../../base/terminalText';
import { openProject } from '../../engine';
import { findPrds, hasPendingStories, obviousPrd } from '../../workspace/discover';
import { withoutTwins } from '../../workspace/twins';
import { namedPrds, noPrdMessage } from '../choosePrd';
import { EXIT_CODES } from '../exitCodes';
import { overridesOf, type RunFlags } from '../flags';
import { withHints } from '../hints';
import { print, printJson, shownPath } from '../output';

/** Preflight alone. It starts no agent and runs no check. */
export async function doctor(paths: string[], flags: RunFlags): Promise<number> {
  const ralph = openProject('.');
  const { project } = ralph;
  const all = withoutTwins(await findPrds(project));
  const named = namedPrds(project, paths, flags);
  const likely = obviousPrd(all) ?? all.find(hasPendingStories) ?? all[0];
  const prds = named.length > 0 || !likely ? named : [likely.path];
  const {
    agent,
    checks,
    errors,
    sandbox,
    confinement,
    warnings = [],
  } = await ralph.preview({ prds, overrides: overridesOf(flags) });
  const problems = [...(prds.length === 0 ? [noPrdMessage()] : []), ...errors.map(withHints)];
  const installed = ADAPTERS.filter(findProgram).map(({ name }) => name);

  if (flags.json)
    printJson({
      prds: prds.map(shownPath),
      agent: agent?.name ?? null,
      installed,
      checks,
      sandbox: sandbox !== 'off',
      confinement,
      warnings,
      problems,
    });
  else {
    print(`PRD: ${prds.map(shownPath).join(', ') || 'none'}`);
    if (agent) print(`Agent: ${agent.adapter ? `${agent.label} (${agent.program})` : agent.command}`);
    print(`Installed agents: ${installed.join(', ') || 'none'}`);
    print(`Checks: ${checks.join(', ') || 'none found, so stories would be marked "unchecked"'}`);
    print(`Sandbox: ${confinement}`);
    for (const warning of warnings) print(`${paint('yellow', '!')} ${warning}`);
    for (const problem of problems) print(`${paint('red', '✗')} ${problem}`);
    if (problems.length === 0) print(`${paint('green', '✓')} Ready to run.`);
  }
  return problems.length > 0 ? EXIT_CODES['not-started'] : 0;
}
