/** What Ralph and the process of a visit hand each other, as files. */
import * as z from 'zod/mini';
import type { App } from './findApp';

export interface PlannedVisit {
  name: string;
  /** Absent for a mere look at the start page. */
  script?: string;
  /** Where its picture goes. */
  picture: string;
  /** How long it waits for an element. */
  patienceMs: number;
}

export interface VisitJob {
  app: App;
  cwd: string;
  browser: string;
  visits: PlannedVisit[];
  /** How long the app may take to answer, and a visit to end. */
  timeoutSeconds: number;
  /** Where the results go. */
  results: string;
}

const text = z.string();

const visitResultSchema = z.object({
  name: text,
  /** Why it failed. */
  error: z.optional(text),
  /** Uncaught errors, failed scripts, and a page that is wider than a phone. */
  pageErrors: z.array(text),
  console: z.array(text),
  milliseconds: z.number(),
  /** Of the windows in which it has seen a page. */
  widths: z.optional(z.array(z.number())),
});

export const jobResultSchema = z.object({
  visits: z.array(visitResultSchema),
  /** Why there are none. */
  trouble: z.optional(
    z.object({ kind: z.enum(['exits', 'silent', 'port-taken', 'browser']), message: text }),
  ),
});

export type VisitResult = z.output<typeof visitResultSchema>;
export type JobResult = z.output<typeof jobResultSchema>;
export type Trouble = NonNullable<JobResult['trouble']>;
