/** The user's git config and environment must not change what Ralph's own commands do. */

const PINNED = {
  // What `status` and `update-index` see.
  'core.fsmonitor': '',
  'core.untrackedCache': 'false',
  'core.ignoreStat': 'false',
  'core.trustctime': 'true',
  'core.checkStat': 'default',
  'core.safecrlf': 'false',
  // A private index has to stand alone.
  'core.splitIndex': 'false',
  'index.sparse': 'false',
  // Larger files are streamed, and never diffed as text.
  'core.bigFileThreshold': '16m',
  // What Ralph parses.
  'color.ui': 'never',
  'core.quotePath': 'false',
  'diff.suppressBlankEmpty': 'false',
  'i18n.commitEncoding': 'UTF-8',
  'i18n.logOutputEncoding': 'UTF-8',
  'log.showSignature': 'false',
  'log.follow': 'false',
  'grep.patternType': 'basic',
  'grep.lineNumber': 'false',
  'grep.column': 'false',
  'status.showStash': 'false',
  // What a merge, a reset or a switch does beyond its job.
  'submodule.recurse': 'false',
  'merge.autoStash': 'false',
  'merge.conflictStyle': 'merge',
  'merge.verifySignatures': 'false',
  'rerere.enabled': 'false',
  'branch.autoSetupMerge': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

export const PINNED_SETTINGS = Object.entries(PINNED).flatMap(([key, value]) => ['-c', `${key}=${value}`]);

export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

export const PINNED_VARIABLES: NodeJS.ProcessEnv = {
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_DIFF_OPTS: undefined,
  GIT_EXTERNAL_DIFF: undefined,
  GIT_NAMESPACE: undefined,
  GIT_LITERAL_PATHSPECS: undefined,
  GIT_GLOB_PATHSPECS: undefined,
  GIT_NOGLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  // Ralph reads a few of git's messages.
  LANGUAGE: 'en',
};

// Inherited from a git hook that started Ralph, these would point every command at one checkout.
const LOCATION_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_PREFIX'];

// It would turn Electron apps into Node.
const EDITORS_SWITCH = 'ELECTRON_RUN_AS_NODE';

/** For any process that may run git. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !LOCATION_VARIABLES.includes(name) && name !== EDITORS_SWITCH,
  );
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0' };
}
