import type { SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';

/** What Ralph hands to the process that confines one command. */
export interface Job {
  config: SandboxRuntimeConfig;
  script: string;
}

/** In a job's folder, which the command itself cannot write. */
export const JOB_FILE = 'job.json';
export const REFUSALS_FILE = 'refusals.json';

/** Only the command and its descendants have this in their environment. */
export const INSIDE_MARK = 'RALPH_SANDBOX=1';
