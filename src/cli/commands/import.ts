import { assertNotRunning } from '../../authoring/archive';
import { fetchIssues, importIssues, prdWithIssues } from '../../authoring/importIssues';
import { writeProposals } from '../../authoring/proposal';
import { findPrds } from '../../workspace/discover';
import { projectAt } from '../../workspace/project';
import { interruption } from '../ask';
import type { PrdFlag } from '../choosePrd';
import { chooseHome } from '../choosePrd';
import { print, shownPath } from '../output';

interface ImportFlags extends PrdFlag {
  label?: string[];
  milestone?: string;
  repo?: string;
}

async function importCommand(_source: string, numbers: string[], flags: ImportFlags): Promise<number> {
  const project = projectAt('.');
  const issues = await fetchIssues(project, { ...flags, numbers, labels: flags.label }, interruption());
  const all = await findPrds(project);
  const file = flags.prd ? await chooseHome(project, undefined, flags) : prdWithIssues(all);
  if (file) assertNotRunning(project, file.path);

  const { proposal, message } = importIssues(project, issues, file, all);
  if (proposal) writeProposals([proposal]);
  print(message);
  if (proposal)
    print(
      `Anyone can write an issue, so read the stories first. Then "ralph run ${shownPath(proposal.path)}" builds them.`,
    );
  return 0;
}

export { importCommand as import };
