import type { Agent } from '../../../agents/choose';
import type { Prd, Story } from '../../../prd/model';
import type { Project } from '../../../workspace/project';
import type { Settings } from '../../../workspace/settings';
import type { ProjectTemplates } from '../../../workspace/templates';
import { type StoryView, storyViews } from '../../present/stories';
import type { ManagedPaths } from '../../session/managedPaths';
import type { CheckList } from '../../verify/checks';
import type { Worktree } from '../../worktrees/worktree';
import type { StoryRun } from '../context';

/** All that a prompt about a story is made from. */
export interface PromptInput {
  project: Project;
  place: Pick<Worktree, 'root' | 'folder' | 'pathOf'>;
  paths: ManagedPaths;
  templates: ProjectTemplates;
  settings: Settings;
  agent?: Agent;
  prd: Prd;
  story: Story;
  views: readonly StoryView[];
  checks: CheckList;
  /** For a story about a page, where Ralph can replay a visit. */
  visits?: Record<'EVIDENCE_DIR' | 'TRY_COMMAND', string>;
  /** From the user. */
  note?: string;
  /** What the user wants changed about the story, which is built already. */
  refinement?: string;
  /** The commit that it is about. */
  about?: string;
}

export function promptInput(
  { run, name, paths, prd, story, ref, checks }: StoryRun,
  place: Worktree,
): PromptInput {
  const { project, templates, settings, agent, journal } = run;
  const views = storyViews(name, prd, {
    state: journal.state,
    isLive: true,
    placeOf: () => ({ is: 'here' }),
  });
  const { note, refinement, request } = journal.state.recordOf(ref) ?? {};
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
    about: request?.about,
    place,
    paths,
  };
}
