/** What a later process needs to take up a story that this one did not finish. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { tryParseJson } from '../../base/json';
import { stampOf } from '../../git/workingFiles';
import { readText, writeState } from '../../workspace/files';
import { landingEventSchema } from '../protocol/events';
import { rangeSchema, storyRefSchema } from '../protocol/values';
import { RECOVERY_RECORD } from '../store/slots';

const text = z.string();
const texts = z.array(text);

const byPath = z.record(text, text);

const phaseSchema = z.discriminatedUnion('name', [
  // No agent has run since Ralph last looked at the checkout, so any new edit is the user's.
  z.object({ name: z.literal('idle') }),
  // From the agent's start until its work has been judged.
  z.object({ name: z.literal('agent-running') }),
  // The work is being moved onto a newer commit, so the files cannot be trusted.
  z.object({ name: z.literal('rebasing'), work: rangeSchema }),
  // The journal is to get this event once the story's commit exists.
  z.object({
    name: z.literal('committing'),
    event: landingEventSchema,
    records: texts.optional(),
    commit: text.optional(),
  }),
  // The work waits in the files. After a stop they are as this tree has them; after a crash there is no tree.
  z.object({ name: z.literal('suspended'), tree: text.optional() }),
]);

export const choicesSchema = z.object({ tag: text.optional(), optional: z.boolean().optional() }).optional();

const syncedPathsSchema = z.object({
  prd: text,
  choices: choicesSchema,
  progress: text,
  /** Those of the two that git ignores. They exist in the user's checkout alone. */
  ignored: texts,
});

const sharedFields = {
  run: text,
  ref: storyRefSchema,
  checkout: z.object({ root: text, gitDir: text, commonDir: text }),
  isWorktree: z.boolean(),
  paths: z.object({
    prd: text,
    progress: text,
    ralphDir: text,
    others: texts,
    folder: text,
    choices: choicesSchema,
  }),
  snapshot: z.object({
    head: text,
    branch: text.optional(),
    tree: text,
    index: text,
    uncommitted: texts,
    ignored: texts,
    nested: texts,
    nestedStates: byPath.optional(),
    flagged: texts.optional(),
    overlookedModes: texts.optional(),
    misspelled: texts.optional(),
    indexStamp: text.optional(),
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

const version2 = z.object({
  version: z.literal(2),
  ...sharedFields,
  phase: phaseSchema,
  /** The changes are no story's work, or are kept elsewhere. So after a stop or a crash they are undone. */
  isTemporary: z.boolean().optional(),
  /** The `post-commit` hook has changed an earlier commit of this story. */
  isAmended: z.boolean().optional(),
  /** Somebody's commit during the story holds a tick that Ralph has taken back in the file. */
  hasCommittedTick: z.boolean().optional(),
  /** The fingerprint of each managed file's copy. */
  checksums: byPath.optional(),
  /** The ignored and flagged files as the story found them, and the folders that hold too many to list. */
  ignoredFiles: z.object({ stamps: byPath, tooLarge: texts }).optional(),
  /** Files that are out of the way while the checks run. */
  hidden: texts.optional(),
  /** Files that a trial has swapped: all of them, those that the candidate has, and how the trial left each. */
  trial: z.object({ paths: texts, setAside: texts, stamps: byPath.optional() }).optional(),
  /** A check fails on the PRD, so the agent may change how that is formatted. */
  mayFormatPrd: z.boolean().optional(),
  /** The checks whose tests Ralph has counted. */
  counted: texts.optional(),
  /** The stamp of each file that a check or a hook wrote last. */
  generated: byPath.optional(),
  /** What the checks wrote before the first story. */
  checkOutputs: texts.optional(),
});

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

export function readRecoveryRecord(dir: string): RecoveryRecord | undefined {
  return z.union([version2, version1]).safeParse(tryParseJson(readText(join(dir, RECOVERY_RECORD)) ?? ''))
    .data;
}

export function writeRecoveryRecord(dir: string, record: RecoveryRecord): void {
  writeState(join(dir, RECOVERY_RECORD), JSON.stringify(record));
}

export function removeRecoveryRecord(dir: string): void {
  rmSync(join(dir, RECOVERY_RECORD), { force: true });
}

/** Notes that a check or a hook has written these files, so that they are no sign of the agent's work. */
export function markGenerated(record: RecoveryRecord, paths: readonly string[]): void {
  const stamps = paths.map((path) => [path, stampOf(record.checkout.root, path)] as const);
  record.generated = { ...record.generated, ...Object.fromEntries(stamps) };
}

export function isGenerated({ generated, checkout }: RecoveryRecord, path: string): boolean {
  return (
    generated !== undefined &&
    Object.hasOwn(generated, path) &&
    generated[path] === stampOf(checkout.root, path)
  );
}
