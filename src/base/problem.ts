/** What went wrong, as data. The CLI turns a code into a command to try, and the editor into a button. */
import * as z from 'zod/mini';

/** Each is the subject of a question. */
export const QUESTION_CODES = [
  'no-repository',
  'dirty-tree',
  'unfinished-work',
  'json-twin',
  'foreign-branch',
  'checks-fail-already',
  'unknown-commands',
  'widens-sandbox',
  'blocked',
] as const;

const codeOnly = z.object({
  code: z.enum([
    'agent-missing',
    'unknown-model',
    'cost-unknown',
    'permissions-in-config',
    'prd-missing',
    'prd-too-large',
    'story-missing',
    'needs-commits',
    'no-run',
    'run-missing',
    'queued',
    'holds-secret',
    'markers-left',
    'reviewer-objects',
    'sent-back',
    'story-changed',
    'app-fails',
    'nobody-looked',
    'tool-denied',
    'cannot-start',
    'setup-failed',
    'in-the-way',
    // Another try may well work.
    'remote-failed',
    'rate-limit',
    'not-github',
    'needs-sync',
    // The user has changed the config in answer to a question, so the run starts again.
    'starts-again',
    'long-wait',
    'no-sandbox',
    'sandbox-refused',
    'sandbox-dropped',
    'limit-reached',
    'fatal-agent-error',
    'window-closed',
    // Only earlier versions wrote these two.
    'no-worktree-setup',
    'shared-edits',
    // The user closed a question without choosing.
    'dismissed',
    ...QUESTION_CODES,
  ]),
});

export const problemSchema = z.discriminatedUnion('code', [
  codeOnly,
  z.object({ code: z.literal('busy'), pid: z.number() }),
  z.object({ code: z.literal('prd-invalid'), path: z.string(), isCutShort: z.boolean() }),
  z.object({ code: z.literal('open-work'), path: z.string() }),
  z.object({ code: z.literal('damaged-journal'), lines: z.number() }),
  z.object({ code: z.literal('awaits-merge'), prds: z.array(z.string()) }),
  z.object({ code: z.enum(['story-too-large', 'may-overrule']), story: z.string() }),
  z.object({
    code: z.enum(['needs-review', 'needs-go-ahead']),
    prd: z.string(),
    story: z.string(),
    criteria: z.array(z.string()),
    hasChanges: z.boolean(),
  }),
]);

export type Problem = z.output<typeof problemSchema>;
