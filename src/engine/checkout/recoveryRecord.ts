/** What a later process needs to take up a story that this one did not finish. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { tryParseJson } from '../../base/json';
import { readText, writeState } from '../../workspace/files';
import { landingEventSchema } from '../protocol/events';
import { rangeSchema, storyRefSchema } from '../protocol/values';

const text = z.string();
const texts = z.array(text);

const phaseSchema = z.discriminatedUnion('name', [
  // No agent has run since Ralph last looked at the checkout, so any new edit is the user's.
  z.object({ name: z.literal('idle') }),
  // From the agent's start until its work has been judged.
  z.object({ name: z.literal('agent-running') }),
  // The work is being moved onto a newer commit, so the files cannot be trusted.
  z.object({ name: z.literal('rebasing'), work: rangeSchema }),
  // The journal is to get this event once the story's commit exists.
  z.object({ name: z.literal('committing'), event: landingEventSchema }),
  // The run has stopped in good order, and left the files as this tree has them.
  z.object({ name: z.literal('suspended'), tree: text }),
]);

const syncedPathsSchema = z.object({
  prd: text,
  progress: text,
  /** Those of the two that git ignores. They exist in the user's checkout alone. */
  ignored: texts,
});

const sharedFields = {
  run: text,
  ref: storyRefSchema,
  checkout: z.object({ root: text, gitDir: text, commonDir: text }),
  isWorktree: z.boolean(),
  paths: z.object({ prd: text, progress: text, ralphDir: text, others: texts, folder: text }),
  snapshot: z.object({
    head: text,
    branch: text.optional(),
    tree: text,
    index: text,
    uncommitted: texts,
    ignored: texts,
    nested: texts,
  }),
  /** When the snapshot was taken. */
  since: text,
  /** The managed files of which there is a copy. */
  ownFiles: texts,
  /** The branch that the story's commit is to end up on, where that is not the one it is built on. */
  target: text.optional(),
  /** The checks that failed before the run and do not count yet. */
  excused: texts.optional(),
  /** For a worktree: where the PRD is in the user's checkout. */
  home: syncedPathsSchema.optional(),
};

const version2 = z.object({ version: z.literal(2), ...sharedFields, phase: phaseSchema });

const version1 = z
  .object({
    version: z.literal(1),
    ...sharedFields,
    isResting: z.boolean(),
    leftAs: text.optional(),
    landing: z.optional(landingEventSchema),
    inTransit: z.optional(rangeSchema),
  })
  .transform(({ isResting, leftAs, landing, inTransit, ...shared }): RecoveryRecord => {
    const phaseOf = (): Phase => {
      if (leftAs) return { name: 'suspended', tree: leftAs };
      if (inTransit) return { name: 'rebasing', work: inTransit };
      if (isResting) return { name: 'idle' };
      return landing ? { name: 'committing', event: landing } : { name: 'agent-running' };
    };
    return { ...shared, version: 2, phase: phaseOf() };
  });

export type Phase = z.output<typeof phaseSchema>;
export type SyncedPaths = z.output<typeof syncedPathsSchema>;
export type RecoveryRecord = z.output<typeof version2>;

const FILE_NAME = 'bench.json';

export function readRecoveryRecord(dir: string): RecoveryRecord | undefined {
  return z.union([version2, version1]).safeParse(tryParseJson(readText(join(dir, FILE_NAME)) ?? '')).data;
}

export function writeRecoveryRecord(dir: string, record: RecoveryRecord): void {
  writeState(join(dir, FILE_NAME), JSON.stringify(record));
}

export function removeRecoveryRecord(dir: string): void {
  rmSync(join(dir, FILE_NAME), { force: true });
}
