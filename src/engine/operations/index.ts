/** Everything that `openProject` loads on demand. */
export { fileAt } from '../../git/history';
export { listOfRuns, reportOfRun, reportPage } from '../present/report/files';
export { reportOf } from '../present/report/report';
export { previewRun } from '../run/start/preflight';
export { recoverIfCrashed } from '../run/start/recover';
export { clean } from './clean';
export { answer, approve, reject, retry, skip } from './decide';
export { beginManualMerge, branchChanges, mergeable } from './merge/branches';
export { liveWork } from './liveWork';
export { merge } from './merge/merge';
export { draftPullRequest, openPullRequest } from '../pullRequest/open';
export { restoreStory } from './restore';
export { revertStory } from './revert';
export { requestToResume, resume, start } from './start';
export { signalRun, waitForEnd } from './steer';
export { changedFiles, streamStoryPatch } from './storyChanges';
export { attemptText, nextPrompt } from './storyTexts';

export { startInBackground } from './background';
export { learnSecrets } from '../../git/secretFiles';
