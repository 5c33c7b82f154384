/** The data that the engine and its clients exchange. Nothing here does I/O. */
export type { EventOf, JournalEntry, RunEvent } from './events';
export { type Approval, type Decided, RunEnd, type RunResult } from './outcome';
export { detailLines, type Question } from './questions';
export type { FileChange, LiveWork, Mergeable, MergeStop, PullRequest } from './results';
export type { RunClient, RunPreview, RunRequest } from './requests';
export type { AskedQuestion, JournalState } from './state';
export type { AttemptRecord } from './storyRecord';
export type { Gap, PullRequestState, RunOutcome, StoryRef } from './values';
export { gapText } from './proof';
