/** What the user can read about a story: its transcripts, and the prompt that it would get. */
import { join, resolve } from 'node:path';
import { chooseAgent } from '../../agents/choose';
import { ifPossible, RalphError } from '../../base/errors';
import { changesIn } from '../../git/trees';
import { asOneStory, batchFrom } from '../../prd/batch';
import type { Overrides } from '../../workspace/runOptions';
import { resolveSettings } from '../../workspace/settings';
import { locateSpec } from '../../workspace/specs';
import { readTemplates } from '../../workspace/templates';
import { attemptLabel, storyViews } from '../present/stories';
import type { AttemptRecord } from '../protocol/storyRecord';
import { lastFailed } from '../run/prompt/attempts';
import { buildPrompt } from '../run/prompt/prompt';
import { readLeftovers } from '../run/start/leftover';
import { takesVisits } from '../run/story/agentsVisits';
import type { ProjectContext } from '../store/journal';
import { readTranscript } from '../store/readTranscript';
import { CheckList } from '../verify/checks';
import { findStory, type StoryName } from './findStory';
import { pathsOf } from './storyChanges';

export function attemptText({ journal: { dir } }: ProjectContext, attempt: AttemptRecord): string {
  const failure = attempt.end?.failure;
  return `=== ${attemptLabel(attempt)}\n${readTranscript(dir, attempt.start.log)}${failure ? `\n✗ ${failure.reason}\n` : ''}`;
}

export async function nextPrompt(
  context: ProjectContext,
  name: StoryName,
  overrides: Overrides,
): Promise<string> {
  const target = findStory(context, name);
  const { project, file, view } = target;
  const { record } = view;
  const settings = resolveSettings(project, overrides);
  const story = asOneStory(batchFrom(file.prd, view.story, settings.batch === 'section', () => true));
  if (story.specFile && locateSpec(project, file.path, story.specFile.value).state === 'outside') {
    throw new RalphError(
      `${story.specFile.value} is outside the repository's files, and Ralph sends no such file to a model. Move it into the repository.`,
    );
  }
  const attempts = record?.unlanded ?? [];
  const log = lastFailed(attempts)?.start.log;
  const isRestored = readLeftovers(context.journal).some(
    ({ ref }) => ref.prd === view.ref.prd && ref.key === view.ref.key,
  );
  const work = (record?.resumesKept === true || isRestored) && record?.kept;
  const changes = work ? await changesIn(project.root, work) : [];
  return buildPrompt(
    {
      project,
      settings,
      views: storyViews(view.ref.prd, file.prd, context.journal),
      place: { ...project, pathOf: (path) => resolve(project.root, path) },
      paths: await pathsOf(target),
      templates: readTemplates(project),
      agent: ifPossible(() => chooseAgent(settings)),
      prd: file.prd,
      story,
      checks: new CheckList(settings, file.prd, project),
      visits: takesVisits({ project, settings }, story, project)
        ? { EVIDENCE_DIR: '$RALPH_EVIDENCE_DIR', TRY_COMMAND: '(a run puts its command here)' }
        : undefined,
      note: record?.note,
      refinement: record?.refinement,
      about: record?.request?.about,
    },
    {
      attempts,
      changes,
      isResumed: true,
      kept: record?.kept?.to.slice(0, 12),
      log: log && join(context.journal.dir, log),
    },
  );
}
