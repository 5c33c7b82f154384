import { featureList } from './featureList';
import { fixPlan } from './fixPlan';
import { kiro } from './kiro';
import { openSpec } from './openSpec';
import { ralphy } from './ralphy';
import { specKit } from './specKit';
import { taskMaster } from './taskMaster';
import { taskPlan } from './taskPlan';
import type { Workflow } from './workflow';

export const WORKFLOWS: readonly Workflow[] = [
  specKit,
  kiro,
  openSpec,
  taskMaster,
  taskPlan,
  ...fixPlan,
  featureList,
  ralphy,
];

/** The workflow whose usual path this one ends in. */
export function workflowAt(path: string): Workflow | undefined {
  const names = path.split('/').slice(-4);
  const endings = names.map((_, index) => names.slice(index).join('/'));
  // The longest ending first: Kiro's path ends like Spec Kit's.
  return endings.flatMap((ending) => WORKFLOWS.filter(({ location }) => location.test(ending)))[0];
}
