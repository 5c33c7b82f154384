import { ifPossible } from '../../base/errors';
import { PROOF_REQUIRED } from '../../engine/present';
import { readConfig, writeSetting } from '../../workspace/config';
import { initProject } from '../../workspace/init';
import { type Project, projectAt } from '../../workspace/project';
import { askLine, hasTerminal } from '../ask';
import { print, printError, shownPath } from '../output';

export async function init(): Promise<number> {
  const project = projectAt('.');
  const files = initProject(project);
  for (const { path, isNew } of files)
    print(isNew ? `Created ${shownPath(path)}` : `Kept ${shownPath(path)}, which exists already`);
  if (hasTerminal()) await offerProof(project);
  print('Write your stories in the PRD. Then "ralph check" shows its problems, and "ralph run" builds it.');
  return 0;
}

async function offerProof(project: Project): Promise<void> {
  const config = ifPossible(() => readConfig(project));
  if (!config || config.proof) return;
  printError(`\nIf you require proof, ${PROOF_REQUIRED}`);
  const answer = await askLine('Require proof? [Y/n] ');
  if (answer !== undefined) writeSetting(project, ['proof'], /^n/i.test(answer) ? 'report' : 'require');
}
