/** A file when the story began, and now. A side is absent where the file is. */
export interface Edit {
  path: string;
  before?: string;
  after?: string;
}

export interface Violation {
  kind: 'test' | 'check' | 'hook' | 'setting';
  path: string;
  /** Completes "The agent …". */
  what: string;
  /** Programs that a rewritten check has begun to use. */
  newTools?: string[];
  /** The check names other files, and is otherwise as it was. */
  hasOtherPaths?: boolean;
}
