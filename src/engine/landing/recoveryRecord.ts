/** What a later process needs to take up a story that this one did not finish. Git says the rest. */
import { join } from 'node:path';
import * as z from 'zod/mini';
import { tryParseJson } from '../../base/json';
import { namesIn } from '../../git/workingFiles';
import { readText } from '../../workspace/files';
import { landingEventSchema } from '../protocol/events';
import { rangeSchema, storyRefSchema } from '../protocol/values';
import { managedPathsSchema } from '../session/managedPaths';
import type { Journal } from '../store/journal';

const text = z.string();

const recordSchema = z.object({
  version: z.literal(3),
  run: text,
  ref: storyRefSchema,
  paths: managedPathsSchema,
  /** While an agent has the files: its folder, the commit that it was given, and the files that are no part of its work. */
  agent: z.optional(z.object({ root: text, parent: text, excepted: z.array(text) })),
  /** The story's work so far, once Ralph has read it. */
  candidate: z.optional(rangeSchema),
  /** Its files that git would not record, and the folder that has them. */
  leftOut: z.optional(z.object({ root: text, paths: z.array(text) })),
  /** The commit has landed if `ref` exists. `atHome` are the records that only the user's checkout gets. */
  landing: z.optional(
    z.object({
      event: landingEventSchema,
      ref: text,
      atHome: z.array(z.object({ path: text, bytes: text })),
    }),
  ),
});

export type RecoveryRecord = z.output<typeof recordSchema>;

const RECORD_NAME = /^story-(\d+)\.json$/;

export function recordPath({ dir }: Journal, slot: string): string {
  return join(dir, 'work', `story-${slot}.json`);
}

/** The slots that have a story open. */
export function openSlots({ dir }: Journal): string[] {
  return namesIn(dir, 'work').flatMap((name) => RECORD_NAME.exec(name)?.[1] ?? []);
}

/** Undefined where it is damaged. */
export function readRecoveryRecord(journal: Journal, slot: string): RecoveryRecord | undefined {
  return recordSchema.safeParse(tryParseJson(readText(recordPath(journal, slot)) ?? '')).data;
}
