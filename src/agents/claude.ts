import * as z from 'zod';
import type { Adapter, Report } from './adapter';
import { classify, type ErrorClass } from './errors';
import { lenient } from './eventSchema';

const textParts = z.array(lenient({ text: z.string() }));

const contentBlock = lenient({
  type: z.string(),
  text: z.string(),
  name: z.string(),
  input: z.unknown(),
  content: z.union([z.string(), textParts]),
});

/** Amp and Cursor write streams of this shape too. */
export const CLAUDE_FIELDS = {
  type: z.string(),
  subtype: z.string(),
  message: lenient({ content: z.array(contentBlock.catch({})) }),
  parent_tool_use_id: z.string(),
  error: z.string(),
  errors: z.array(z.string()),
  error_status: z.number(),
  api_error_status: z.number(),
  rate_limit_info: lenient({ status: z.string(), resetsAt: z.number() }),
  is_error: z.boolean(),
  result: z.string(),
  total_cost_usd: z.number(),
  usage: lenient({
    input_tokens: z.number(),
    output_tokens: z.number(),
    cache_read_input_tokens: z.number(),
    cache_creation_input_tokens: z.number(),
  }),
};

export const claudeEvent = lenient(CLAUDE_FIELDS);
export type ClaudeEvent = z.output<typeof claudeEvent>;

const ERROR_CLASSES: Record<string, ErrorClass> = {
  authentication_failed: 'login',
  billing_error: 'billing',
  model_not_found: 'model',
  rate_limit: 'usage-limit',
  server_error: 'outage',
  error_max_budget_usd: 'budget',
};

// What earlier events said about the error that the result will report.
const hints = new WeakMap<Report, { class?: ErrorClass; resetsAt?: number }>();

function textOf(content: z.output<typeof contentBlock>['content']): string | undefined {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : content;
}

export function readClaudeEvent(event: ClaudeEvent, report: Report): void {
  const blocks = event.message?.content ?? [];
  if (event.type === 'assistant') {
    if (event.error) hints.set(report, { ...hints.get(report), class: ERROR_CLASSES[event.error] });
    for (const block of blocks) {
      if (block.type === 'tool_use') report.tool(block.name ?? 'tool', block.input);
      // A subagent's words are no verdict.
      else if (block.type === 'text' && event.parent_tool_use_id) report.toolOutput(block.text);
      else if (block.type === 'text') report.say(block.text ?? '');
    }
  } else if (event.type === 'user') {
    for (const block of blocks) if (block.type === 'tool_result') report.toolOutput(textOf(block.content));
  } else if (event.subtype === 'api_retry') {
    const message = `The API answered ${event.error_status ?? 'nothing'} (${event.error ?? 'no reason given'}).`;
    report.retrying(classify(message, event.error_status ?? 500, ERROR_CLASSES[event.error ?? '']));
  } else if (event.rate_limit_info?.status === 'rejected' && event.rate_limit_info.resetsAt) {
    hints.set(report, { resetsAt: event.rate_limit_info.resetsAt * 1000 });
  } else if (event.type === 'result') {
    readResult(event, report);
  }
}

function readResult(event: ClaudeEvent, report: Report): void {
  const { usage } = event;
  report.usage = {
    inputTokens:
      usage &&
      (usage.input_tokens ?? 0) +
        (usage.cache_read_input_tokens ?? 0) +
        (usage.cache_creation_input_tokens ?? 0),
    outputTokens: usage?.output_tokens,
    costUsd: event.total_cost_usd,
  };
  // An API failure has the subtype "success" too.
  if (!event.is_error) return report.finish();
  const hint = hints.get(report);
  const message =
    event.result ?? event.error ?? event.errors?.join(' ') ?? event.subtype ?? 'It gave no reason.';
  const error = classify(message, event.api_error_status, ERROR_CLASSES[event.subtype ?? ''] ?? hint?.class);
  report.finish({ ...error, resetsAt: hint?.resetsAt ?? error.resetsAt });
}

const ACCESS = {
  'read-only': ['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob'],
  // Without Git Bash, Claude Code on Windows runs commands in PowerShell.
  workspace: [
    '--permission-mode',
    'acceptEdits',
    '--allowedTools',
    process.platform === 'win32' ? 'Bash,PowerShell' : 'Bash',
  ],
  full: ['--permission-mode', 'bypassPermissions'],
};

export const claude: Adapter<ClaudeEvent> = {
  name: 'claude',
  label: 'Claude Code',
  program: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  login: 'Run "claude auth login", or set ANTHROPIC_API_KEY',
  workspaceAccess: 'edit files in this project and run any shell command as you',
  loads: ['CLAUDE.md'],
  reportsCost: true,
  launch: ({ access, model, maxCostUsd }) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', ...ACCESS[access]],
      ...(model ? ['--model', model] : []),
      ...(maxCostUsd ? ['--max-budget-usd', String(maxCostUsd)] : []),
    ],
    // Some releases refuse to start inside another session. A background task would outlive the result.
    env: {
      CLAUDECODE: undefined,
      CLAUDE_CODE_ENTRYPOINT: undefined,
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    },
  }),
  eventSchema: claudeEvent,
  read: readClaudeEvent,
};
