import * as z from 'zod/mini';
import { AGENT_NAMES } from './agentNames';

const positive = z.number().check(z.positive());

/** What a flag or an editor setting may change for one run. The journal records them with this schema. */
export const overridesSchema = z.partial(
  z.object({
    agent: z.enum(AGENT_NAMES),
    agentCommand: z.string(),
    acpCommand: z.string(),
    fallback: z.array(z.object({ agent: z.enum(AGENT_NAMES) })),
    sandbox: z.boolean(),
    agentArgs: z.array(z.string()),
    model: z.string(),
    permissions: z.enum(['workspace', 'full']),
    checks: z.array(z.string()),
    baseline: z.enum(['stop', 'require', 'ignore']),
    proof: z.enum(['off', 'report', 'require']),
    maxAttempts: positive,
    timeoutSeconds: positive,
    maxIterations: positive,
    maxCostUsd: positive,
    maxMinutes: positive,
    onFailure: z.enum(['continue', 'stop']),
    commit: z.boolean(),
    review: z.enum(['off', 'story', 'final', 'both']),
    isolation: z.enum(['none', 'branch', 'worktree']),
    parallel: positive,
    batch: z.enum(['section', 'off']),
    tag: z.string(),
    optional: z.boolean(),
  }),
);

export type Overrides = z.output<typeof overridesSchema>;
