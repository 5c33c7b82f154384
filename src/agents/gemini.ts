import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Adapter, LaunchRequest } from './adapter';
import { classify } from './errors';
import { lenient } from './eventSchema';

const eventSchema = lenient({
  type: z.string(),
  role: z.string(),
  content: z.string(),
  message: z.string(),
  tool_name: z.string(),
  parameters: z.unknown(),
  output: z.string(),
  status: z.string(),
  error: lenient({ type: z.string(), message: z.string() }),
  stats: lenient({ input_tokens: z.number(), output_tokens: z.number() }),
});

// Its "plan" mode is not read-only: the model can approve its own plan.
const READ_ONLY_POLICY = `[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
`;

function accessFlags({ access, scratchDir, sharedDir }: LaunchRequest): string[] {
  // No tighter mode has a shell.
  if (access !== 'read-only')
    return [...(sharedDir ? ['--include-directories', sharedDir] : []), '--approval-mode', 'yolo'];
  const policy = join(scratchDir, 'read-only.toml');
  writeFileSync(policy, READ_ONLY_POLICY);
  return ['--approval-mode', 'default', '--policy', policy];
}

export const gemini: Adapter<z.output<typeof eventSchema>> = {
  name: 'gemini',
  label: 'Gemini',
  program: 'gemini',
  install: 'npm install -g @google/gemini-cli',
  login: 'Run "gemini" once to sign in, or set GEMINI_API_KEY',
  workspaceAccess: 'edit files in this project and run any shell command as you',
  loads: ['GEMINI.md'],
  needs: () => ({
    hosts: ['generativelanguage', 'cloudcode-pa', 'oauth2', 'aiplatform'].map(
      (name) => `${name}.googleapis.com`,
    ),
    write: ['.gemini'],
    keep: ['settings.json', 'GEMINI.md', 'extensions', 'commands', 'policies'].map(
      (name) => `.gemini/${name}`,
    ),
  }),
  reportsCost: false,
  launch: (request) => ({
    args: [
      '--output-format',
      'stream-json',
      '--skip-trust',
      ...accessFlags(request),
      ...(request.model ? ['--model', request.model] : []),
    ],
  }),
  eventSchema,
  read(event, report) {
    const { type, stats } = event;
    // It echoes the prompt as the user's message.
    if (type === 'message' && event.role === 'assistant') report.sayMore(event.content ?? '');
    else if (type === 'tool_use') report.tool(event.tool_name ?? 'tool', event.parameters);
    else if (type === 'tool_result' && event.error?.type === 'policy_violation')
      report.denied('a tool', event.error.message);
    else if (type === 'tool_result') report.toolOutput(event.output ?? event.error?.message);
    else if (type === 'error') {
      // After a loop or an empty answer it gives up, and still reports success.
      report.note(event.message ?? '');
      report.cutShort(`(${event.message ?? 'it gave no reason'})`);
    } else if (type === 'result') {
      report.usage = { inputTokens: stats?.input_tokens, outputTokens: stats?.output_tokens };
      report.finish(
        event.status === 'success' ? undefined : classify(event.error?.message ?? 'It gave no reason.'),
      );
    }
  },
  readStderr(line, report) {
    if (/^Attempt \d+ failed/.test(line)) report.retrying(classify(line));
  },
};
