export const MAX_BYTES = 10 * 1024 * 1024;
export const MAX_STORIES = 10_000;
export const MAX_DEPTH = 100;

export const TOO_BIG = 'This file is over 10 MB, the most that Ralph reads. Split it into several PRDs.';
export const TOO_MANY =
  'This file holds over 10,000 stories, the most that Ralph reads. Split it into several PRDs.';
export const TOO_DEEP = 'This file is nested over 100 deep, the most that Ralph reads. Flatten it.';

/** Ends a read early. `parsePrd` turns it into a finding. */
export class LimitError extends Error {}
