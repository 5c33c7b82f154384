import { randomUUID } from 'node:crypto';
import { type Exchange, LIMIT_RESETS_IN_SECONDS, limitResetTime, type Reply, type ToolStep } from './types';

interface MessagesRequest {
  model: string;
  stream?: boolean;
  tools?: { name: string }[];
  messages: { role: string; content: string | { type: string; text?: string }[] }[];
}

type Block = { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: object };

const USAGE = { input_tokens: 900, output_tokens: 40 };

const REFUSALS = {
  auth: [401, 'authentication_error', 'invalid x-api-key'],
  'usage-limit': [429, 'rate_limit_error', 'This account has reached its rate limit.'],
  overload: [529, 'overloaded_error', 'Overloaded'],
  'too-long': [400, 'invalid_request_error', 'prompt is too long: 300000 tokens > 200000 maximum'],
  'unknown-model': [404, 'not_found_error', 'model: not found'],
} as const;

/** Claude Code, Copilot and OpenCode share the protocol, but each names its tools in its own way. */
function chooseTool(step: ToolStep, offered: string[]): { name: string; input: object } {
  if ('tool' in step) return { name: step.tool, input: step.input };
  if ('shell' in step) {
    const name = offered.includes('Bash') ? 'Bash' : 'bash';
    return { name, input: { command: step.shell, description: 'Scripted command' } };
  }
  const { write: path, content } = step;
  if (offered.includes('create')) return { name: 'create', input: { path, file_text: content } };
  if (offered.includes('write')) return { name: 'write', input: { filePath: path, content } };
  return { name: 'Write', input: { file_path: path, content } };
}

function blockEvents(block: Block, index: number): object[] {
  const isText = block.type === 'text';
  const opening = isText ? { ...block, text: '' } : { ...block, input: {} };
  const delta = isText
    ? { type: 'text_delta', text: block.text }
    : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
  return [
    { type: 'content_block_start', index, content_block: opening },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}

function messageReply({ model, stream }: MessagesRequest, blocks: Block[]): Reply {
  const head = { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', model, usage: USAGE };
  const ending = { stop_reason: blocks.at(-1)?.type === 'tool_use' ? 'tool_use' : 'end_turn' };
  if (!stream) return { status: 200, json: { ...head, content: blocks, ...ending } };
  return {
    events: [
      { type: 'message_start', message: { ...head, content: [] } },
      ...blocks.flatMap(blockEvents),
      { type: 'message_delta', delta: ending, usage: USAGE },
      { type: 'message_stop' },
    ],
  };
}

function usageLimitHeaders(): Record<string, string> {
  return {
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    'anthropic-ratelimit-unified-reset': String(limitResetTime()),
    'anthropic-ratelimit-unified-status': 'rejected',
    'retry-after': String(LIMIT_RESETS_IN_SECONDS),
  };
}

export function readAnthropic(body: unknown): Exchange {
  const request = body as MessagesRequest;
  const toolNames = request.tools?.map((tool) => tool.name) ?? [];
  const userBlocks = request.messages
    .filter(({ role }) => role === 'user')
    .flatMap(({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content));

  return {
    toolNames,
    prompt: userBlocks.flatMap((block) => block.text ?? []).join('\n'),
    finishedToolCalls: userBlocks.filter((block) => block.type === 'tool_result').length,
    answer(text, tool) {
      const blocks: Block[] = text ? [{ type: 'text', text }] : [];
      if (tool)
        blocks.push({ type: 'tool_use', id: `toolu_${randomUUID()}`, ...chooseTool(tool, toolNames) });
      return messageReply(request, blocks);
    },
    refuse(failure) {
      const [status, type, message] = REFUSALS[failure];
      const headers = failure === 'usage-limit' ? usageLimitHeaders() : {};
      return { status, headers, json: { type: 'error', error: { type, message } } };
    },
  };
}
