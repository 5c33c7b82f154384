import * as z from 'zod';
import { type Adapter, addUsage, type LaunchRequest, type Report, type Usage } from './adapter';
import { claudeServers } from './claudeServers';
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

const tokens = lenient({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cache_read_input_tokens: z.number(),
  cache_creation_input_tokens: z.number(),
});

/** Amp and Cursor write streams of this shape too. */
export const CLAUDE_FIELDS = {
  type: z.string(),
  subtype: z.string(),
  message: lenient({ id: z.string(), usage: tokens, content: z.array(contentBlock.catch({})) }),
  parent_tool_use_id: z.string(),
  error: z.string(),
  errors: z.array(z.string()),
  error_status: z.number(),
  api_error_status: z.number(),
  rate_limit_info: lenient({ status: z.string(), resetsAt: z.number() }),
  is_error: z.boolean(),
  result: z.string(),
  stop_reason: z.string(),
  terminal_reason: z.string(),
  total_cost_usd: z.number(),
  usage: tokens,
  modelUsage: z.record(
    z.string(),
    lenient({
      inputTokens: z.number(),
      outputTokens: z.number(),
      cacheReadInputTokens: z.number(),
      cacheCreationInputTokens: z.number(),
    }),
  ),
  permission_denials: z.array(lenient({ tool_name: z.string(), tool_input: z.unknown() })),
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

const countedMessages = new WeakMap<Report, Set<string>>();

function textOf(content: z.output<typeof contentBlock>['content']): string | undefined {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : content;
}

export function readClaudeEvent(event: ClaudeEvent, report: Report): void {
  const blocks = event.message?.content ?? [];
  if (event.type === 'assistant') {
    if (event.error) hints.set(report, { ...hints.get(report), class: ERROR_CLASSES[event.error] });
    countMessage(event, report);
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

function usageOf(usage: z.output<typeof tokens> | undefined): Usage {
  const {
    input_tokens: fresh = 0,
    cache_read_input_tokens: read = 0,
    cache_creation_input_tokens: written = 0,
  } = usage ?? {};
  return usage ? { inputTokens: fresh + read + written, outputTokens: usage.output_tokens } : {};
}

/** These counts stand if no result comes. Each block of a message repeats the message's own. */
function countMessage({ message }: ClaudeEvent, report: Report): void {
  const counted = countedMessages.get(report) ?? new Set();
  if (!message?.id || counted.has(message.id)) return;
  countedMessages.set(report, counted.add(message.id));
  report.usage = addUsage(report.usage, usageOf(message.usage));
}

function readResult(event: ClaudeEvent, report: Report): void {
  // `usage` leaves out subagents.
  const byModel = Object.values(event.modelUsage ?? {}).map((each) =>
    usageOf({
      input_tokens: each.inputTokens,
      output_tokens: each.outputTokens,
      cache_read_input_tokens: each.cacheReadInputTokens,
      cache_creation_input_tokens: each.cacheCreationInputTokens,
    }),
  );
  report.usage = {
    ...(byModel.length > 0 ? byModel.reduce(addUsage) : usageOf(event.usage)),
    costUsd: event.total_cost_usd,
  };
  for (const { tool_name: name = 'a tool', tool_input: input } of event.permission_denials ?? [])
    report.denied(name, input);
  // An API failure has the subtype "success" too.
  if (!event.is_error) return readSuccess(event, report);
  const hint = hints.get(report);
  const message =
    event.result ?? event.error ?? event.errors?.join(' ') ?? event.subtype ?? 'It gave no reason.';
  const error = classify(message, event.api_error_status, ERROR_CLASSES[event.subtype ?? ''] ?? hint?.class);
  report.finish({ ...error, resetsAt: hint?.resetsAt ?? error.resetsAt });
}

function readSuccess(
  { result = '', subtype, stop_reason, terminal_reason }: ClaudeEvent,
  report: Report,
): void {
  report.sayOnce(result);
  const [cause] = [subtype, stop_reason, terminal_reason].filter(
    (reason) => reason && !['success', 'end_turn', 'stop_sequence', 'completed'].includes(reason),
  );
  if (cause) report.cutShort(`(${cause})`);
  report.finish();
}

function accessFlags(request: LaunchRequest): string[] {
  if (request.access === 'read-only') return ['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob'];
  const { tools, args } = claudeServers(request);
  if (request.access === 'full') return [...args, '--permission-mode', 'bypassPermissions'];
  // Without Git Bash, Claude Code on Windows runs commands in PowerShell.
  const allowed = [
    'Bash',
    ...(process.platform === 'win32' ? ['PowerShell'] : []),
    'WebFetch',
    'WebSearch',
    ...tools,
  ];
  return [
    ...args,
    ...(request.sharedDir ? ['--add-dir', request.sharedDir] : []),
    '--allowedTools',
    allowed.join(),
    '--permission-mode',
    'acceptEdits',
  ];
}

export const claude: Adapter<ClaudeEvent> = {
  name: 'claude',
  label: 'Claude Code',
  program: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  login: 'Run "claude auth login", or set ANTHROPIC_API_KEY',
  workspaceAccess:
    'edit files in this project, run any shell command as you, and use the web and your MCP servers',
  loads: ['CLAUDE.md'],
  needs() {
    const home = process.env.CLAUDE_CONFIG_DIR || '.claude';
    const keep = [
      'settings.json',
      'settings.local.json',
      'CLAUDE.md',
      'hooks',
      'commands',
      'agents',
      'skills',
      'plugins',
      'local',
      '.claude.json',
    ];
    return {
      hosts: ['*.anthropic.com', 'claude.ai', '*.claude.com'],
      // On macOS its login is in the keychain, which it writes to when it renews that.
      write: [home, ...(process.platform === 'darwin' ? ['Library/Keychains'] : [])],
      keep: keep.map((name) => `${home}/${name}`),
    };
  },
  reportsCost: true,
  reportsOnInterrupt: true,
  launch: (request) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', ...accessFlags(request)],
      ...(request.model ? ['--model', request.model] : []),
      ...(request.maxCostUsd ? ['--max-budget-usd', String(request.maxCostUsd)] : []),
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
