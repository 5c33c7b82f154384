export type Failure = 'auth' | 'usage-limit' | 'overload' | 'too-long' | 'unknown-model' | 'hang';

export type ToolStep =
  { write: string; content: string } | { shell: string } | { tool: string; input: object };

/** One reply of the model. Text alone ends the agent's turn; beside a tool it is said first. */
export type Step = (ToolStep & { text?: string }) | { text: string } | { fail: Failure };

export type Script = Step[] | ((prompt: string) => Step[]);

export type Reply =
  { status: number; json: unknown; headers?: Record<string, string> } | { events: object[] };

/** One request, as read by the protocol it came in. */
export interface Exchange {
  prompt: string;
  toolNames: string[];
  finishedToolCalls: number;
  answer(text: string | undefined, tool?: ToolStep): Reply;
  refuse(failure: Exclude<Failure, 'hang'>): Reply;
}

export const LIMIT_RESETS_IN_SECONDS = 7200;

export const limitResetTime = (): number => Math.round(Date.now() / 1000) + LIMIT_RESETS_IN_SECONDS;
