import { ifPossible } from '../../base/errors';
import { openProject } from '../../engine';
import { PROOF_REQUIRED, sandboxOffer } from '../../engine/present';
import { sandboxObstacle } from '../../sandbox/obstacle';
import { detectChecks } from '../../workspace/checks';
import { readConfig, writeSetting } from '../../workspace/config';
import { initProject } from '../../workspace/init';
import { type Project, projectAt } from '../../workspace/project';
import { sandboxChoice, saveSandboxChoice } from '../../workspace/userState';
import { askLine, hasTerminal, interruption } from '../ask';
import { print, printError, shownPath } from '../output';

export async function init(): Promise<number> {
  const project = projectAt('.');
  const files = initProject(project);
  for (const { path, isNew } of files)
    print(isNew ? `Created ${shownPath(path)}` : `Kept ${shownPath(path)}, which exists already`);
  if (hasTerminal()) await offerProof(project);
  if (hasTerminal() && !sandboxObstacle()) await offerSandbox(project);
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

async function offerSandbox(project: Project): Promise<void> {
  const checks = ifPossible(() => readConfig(project))?.checks ?? detectChecks(project.folder, project.root);
  if (checks.length > 0) printError('\nTrying the checks in the sandbox…');
  const trial = await openProject('.').trySandbox(checks, interruption());
  if (trial === 'unavailable') return;
  const isPreferred = sandboxChoice(project) ?? trial === 'passes';
  printError(`\n${sandboxOffer(trial === 'passes')}`);
  const answer = await askLine(`Use the sandbox? ${isPreferred ? '[Y/n]' : '[y/N]'} `);
  if (answer !== undefined) saveSandboxChoice(project, answer === '' ? isPreferred : /^y/i.test(answer));
}
