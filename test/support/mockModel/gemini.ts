import { type Exchange, LIMIT_RESETS_IN_SECONDS, type ToolStep } from './types';

interface GenerateRequest {
  tools?: { functionDeclarations?: { name: string }[] }[];
  contents: { role: string; parts: { text?: string; functionResponse?: object }[] }[];
}

const USAGE = { promptTokenCount: 900, candidatesTokenCount: 40, totalTokenCount: 940 };

const REFUSALS = {
  auth: [401, 'UNAUTHENTICATED', 'The request has invalid authentication credentials.'],
  'usage-limit': [429, 'RESOURCE_EXHAUSTED', 'Capacity is exhausted. Your quota will reset after 2h0m0s.'],
  overload: [503, 'UNAVAILABLE', 'The model is overloaded.'],
  'too-long': [
    400,
    'INVALID_ARGUMENT',
    'The input token count exceeds the maximum number of tokens allowed.',
  ],
  'unknown-model': [404, 'NOT_FOUND', 'The model is not found for API version v1beta.'],
} as const;

// The CLI gives up on a 429 only when these details say that the wait is long.
const QUOTA_DETAILS = [
  {
    '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
    domain: 'cloudcode-pa.googleapis.com',
    reason: 'QUOTA_EXHAUSTED',
  },
  { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${LIMIT_RESETS_IN_SECONDS}s` },
];

function functionCall(step: ToolStep): object {
  if ('shell' in step) return { name: 'run_shell_command', args: { command: step.shell } };
  return { name: 'write_file', args: { file_path: step.write, content: step.content } };
}

export function readGemini(body: unknown, isStreamed: boolean): Exchange {
  const { contents, tools = [] } = body as GenerateRequest;
  const userParts = contents.filter(({ role }) => role === 'user').flatMap(({ parts }) => parts);

  return {
    toolNames: tools.flatMap((tool) => tool.functionDeclarations?.map(({ name }) => name) ?? []),
    prompt: userParts.flatMap((part) => part.text ?? []).join('\n'),
    finishedToolCalls: userParts.filter((part) => 'functionResponse' in part).length,
    answer(text, tool) {
      const parts = [...(text ? [{ text }] : []), ...(tool ? [{ functionCall: functionCall(tool) }] : [])];
      const candidate = { finishReason: 'STOP', content: { role: 'model', parts } };
      const json = { candidates: [candidate], usageMetadata: USAGE };
      return isStreamed ? { events: [json] } : { status: 200, json };
    },
    refuse(failure) {
      const [code, status, message] = REFUSALS[failure];
      const details = failure === 'usage-limit' ? QUOTA_DETAILS : [];
      return { status: code, json: { error: { code, status, message, details } } };
    },
  };
}
