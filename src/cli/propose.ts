import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { type Proposal, textAfter, writeProposals } from '../authoring/proposal';
import type { ReadOnlyAgentRequest } from '../authoring/readOnlyAgent';
import { paint } from '../base/terminalText';
import type { Project } from '../workspace/project';
import { confirm, interruption } from './ask';
import { type AgentFlags, overridesOf } from './flags';
import { print, printError, shownPath } from './output';

/** Shows the agent's tool calls as a sign of life. Its answer comes as a diff. */
export function readOnlyAgentRequest(project: Project, flags: AgentFlags): ReadOnlyAgentRequest {
  printError(paint('dim', 'The agent is reading the project…'));
  return { project, overrides: overridesOf(flags), signal: interruption(), onTool: printError };
}

export function printDiff(proposal: Proposal): void {
  const name = shownPath(proposal.path);
  const patch = createTwoFilesPatch(
    proposal.before === undefined ? '/dev/null' : name,
    name,
    proposal.before ?? '',
    textAfter(proposal),
    undefined,
    undefined,
    { context: 2, headerOptions: FILE_HEADERS_ONLY },
  );
  print(patch.replace(/^[+-].*/gm, (line) => paint(line.startsWith('+') ? 'green' : 'red', line)));
}

/** Shows the changes, and writes them if the user agrees. */
export async function propose(proposals: Proposal[], yes: boolean | undefined): Promise<boolean> {
  proposals.forEach(printDiff);
  if (!(await confirm('Apply this?', yes))) return false;
  writeProposals(proposals);
  print(`Wrote ${proposals.map(({ path }) => shownPath(path)).join(' and ')}.`);
  return true;
}
