/** The next step, as a command to type. */
import { shellWord } from '../base/text';
import { resolve } from 'node:path';
import type { NextStep } from '../engine/present';
import { shownPath } from './output';
import type { Project } from '../workspace/project';

export function describeNextStep(step: NextStep, { root }: Project): string {
  if ('view' in step) {
    const { story, record } = step.view;
    const id = shellWord(story.id);
    if (step.is === 'refine')
      return `"ralph refine ${id} --note …" tries again with your advice. "ralph report" says what went wrong.`;
    return record?.awaits === 'start'
      ? `"ralph approve ${id}" lets Ralph build it.`
      : `"ralph diff ${id}" shows what to review, and "ralph approve ${id}" accepts it.`;
  }
  const path = shellWord(shownPath(resolve(root, step.prd.name)));
  return {
    resume: '"ralph resume" continues from here.',
    run: `"ralph run ${path}" builds the rest.`,
    merge: '"ralph merge" merges it into your branch.',
    sync: '"ralph sync --follow" answers reviews and CI until the pull request is merged.',
    reconcile: `"ralph reconcile ${path}" updates its design document with what was built.`,
    'pull-request': '"ralph pr" opens a pull request.',
    report: '"ralph report" shows what was done, and the evidence.',
  }[step.is];
}
