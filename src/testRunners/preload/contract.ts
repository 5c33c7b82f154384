/** The files through which Ralph and its preloaded script talk. They lie beside that script. */

export const SELECTION_FILE = 'selection.json';

/** A report is empty from a runner's start until its end. */
export const REPORT_SUFFIX = '.report';

/** Absolute paths. */
export interface FileSelection {
  wanted: string[];
  /** They hold tests that need not run. */
  others: string[];
}
