import { randomUUID } from 'node:crypto';
import { type Exchange, limitResetTime, type Reply, type ToolStep } from './types';

/** A tool, or a namespace of tools. */
interface Tool {
  name?: string;
  tools?: Tool[];
}

interface ResponsesRequest {
  tools?: Tool[];
  input: { type?: string; role?: string; content?: { text?: string }[]; tools?: Tool[] }[];
}

const USAGE = { input_tokens: 900, output_tokens: 40, total_tokens: 940 };

const REFUSALS = {
  auth: [401, 'invalid_api_key', 'Incorrect API key provided.'],
  'usage-limit': [429, 'usage_limit_reached', 'The usage limit has been reached'],
  overload: [503, 'server_is_overloaded', 'The servers are overloaded.'],
  'too-long': [400, 'context_length_exceeded', 'The input exceeds the context window.'],
  'unknown-model': [404, 'model_not_found', 'The requested model does not exist.'],
} as const;

function namesOf(tools: Tool[] = []): string[] {
  return tools.flatMap((tool) => (tool.tools ? namesOf(tool.tools) : (tool.name ?? [])));
}

function patchThatAdds(path: string, content: string): string {
  const lines = content.replace(/\n$/, '').split('\n');
  const added = lines.map((line) => `+${line}`);
  return ['*** Begin Patch', `*** Add File: ${path}`, ...added, '*** End Patch'].join('\n');
}

function toolCallItem(step: ToolStep, offered: string[]): object {
  const call_id = `call_${randomUUID()}`;
  if ('tool' in step) {
    const input = `text(await tools.${step.tool}(${JSON.stringify(step.input)}))`;
    return { type: 'custom_tool_call', call_id, name: 'exec', input };
  }
  const cmd =
    'shell' in step
      ? step.shell
      : `apply_patch <<'END_OF_PATCH'\n${patchThatAdds(step.write, step.content)}\nEND_OF_PATCH`;
  const args = JSON.stringify({ cmd });
  if (offered.includes('exec_command')) {
    return { type: 'function_call', call_id, name: 'exec_command', arguments: args };
  }
  // Some models reach their tools only through a script.
  return {
    type: 'custom_tool_call',
    call_id,
    name: 'exec',
    input: `text(await tools.exec_command(${args}))`,
  };
}

function streamOf(items: object[]): Reply {
  const id = `resp_${randomUUID()}`;
  const events: object[] = [{ type: 'response.created', response: { id } }];
  items.forEach((item, index) =>
    events.push({ type: 'response.output_item.done', output_index: index, item }),
  );
  events.push({ type: 'response.completed', response: { id, usage: USAGE, output: items } });
  return { events };
}

export function readOpenAi(body: unknown): Exchange {
  const { input, tools } = body as ResponsesRequest;
  const toolNames = [...namesOf(tools), ...input.flatMap((item) => namesOf(item.tools))];
  const userParts = input.filter(({ role }) => role === 'user').flatMap((item) => item.content ?? []);

  return {
    toolNames,
    prompt: userParts.flatMap((part) => part.text ?? []).join('\n'),
    finishedToolCalls: input.filter(({ type = '' }) => /_call_output$/.test(type)).length,
    answer(text, tool) {
      const items: object[] = [];
      if (text) items.push({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] });
      if (tool) items.push(toolCallItem(tool, toolNames));
      return streamOf(items);
    },
    refuse(failure) {
      const [status, code, message] = REFUSALS[failure];
      const error = { type: code, code, message };
      // An overflow is found after the stream has begun.
      if (failure === 'too-long') return { events: [{ type: 'response.failed', response: { error } }] };
      const reset = failure === 'usage-limit' ? { plan_type: 'plus', resets_at: limitResetTime() } : {};
      return { status, json: { error: { ...error, ...reset } } };
    },
  };
}
