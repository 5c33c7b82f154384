import type { Agent } from '../../../agents/choose';
import type { Prd, Story } from '../../../prd/model';
import type { Project } from '../../../workspace/project';
import type { Settings } from '../../../workspace/settings';
import type { ProjectTemplates } from '../../../workspace/templates';
import type { ManagedPaths } from '../../checkout/managedPaths';
import type { WorkingFolder } from '../../checkout/session';
import type { StoryCheckout } from '../../checkout/storyCheckout';
import { type StoryView, storyViews } from '../../present/stories';
import type { CheckList } from '../../verify/checks';
import type { StoryRun } from '../context';

/** All that a prompt about a story is made from. */
export interface PromptInput {
  project: Project;
  place: WorkingFolder;
  paths: ManagedPaths;
  templates: ProjectTemplates;
  settings: Settings;
  agent?: Agent;
  prd: Prd;
  story: Story;
  views: readonly StoryView[];
  checks: CheckList;
  /** From the user. */
  note?: string;
  /** What the user wants changed about the story, which is built already. */
  refinement?: string;
}

export function promptInput(
  { run, name, prd, story, ref, checks }: StoryRun,
  checkout: StoryCheckout,
): PromptInput {
  const { project, templates, settings, agent, journal } = run;
  const views = storyViews(name, prd, { state: journal.state, isLive: true, hasBranch: () => false });
  const { note, refinement } = journal.state.recordOf(ref) ?? {};
  return {
    project,
    templates,
    settings,
    agent,
    prd,
    story,
    views,
    checks,
    note,
    refinement,
    place: checkout,
    paths: checkout.paths,
  };
}
