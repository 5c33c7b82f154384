import { openProject } from '../../engine';
import { confirm, interruption } from '../ask';
import type { PrdFlag } from '../choosePrd';
import { lastPrds } from '../chooseStory';
import { EXIT_CODES } from '../exitCodes';
import { print, printError } from '../output';

interface PrFlags extends PrdFlag {
  yes?: boolean;
  base?: string;
  draft?: boolean;
  title?: string;
  dryRun?: boolean;
}

export async function pr(named: string | undefined, flags: PrFlags): Promise<number> {
  const ralph = openProject('.');
  for (const file of await lastPrds(ralph, { prd: named ?? flags.prd })) {
    const draft = await ralph.draftPullRequest(file, { ...flags, isDraft: flags.draft });
    if (flags.dryRun) {
      print(draft.body);
      continue;
    }
    const { madeFrom, branch } = draft;
    const question = `The work is on ${madeFrom ?? ''}, which others share and Ralph does not push. Make the branch ${branch} from it, and open the pull request from that?`;
    if (madeFrom && !(await confirm(question, flags.yes))) return EXIT_CODES['not-started'];
    const address = await ralph.openPullRequest(file, draft, interruption());
    printError(
      `Pushed ${madeFrom ? 'the new branch ' : ''}${branch}. "ralph sync" takes in what its reviewers and checks say.`,
    );
    print(address);
  }
  return 0;
}
