import * as z from 'zod';
import { type Adapter, addUsage } from './adapter';
import { classify, type ErrorClass } from './errors';
import { lenient } from './eventSchema';

const eventSchema = lenient({
  type: z.string(),
  part: lenient({
    text: z.string(),
    tool: z.string(),
    state: lenient({ input: z.unknown(), output: z.string(), error: z.string() }),
    reason: z.string(),
    cost: z.number(),
    tokens: lenient({
      input: z.number(),
      output: z.number(),
      cache: lenient({ read: z.number(), write: z.number() }),
    }),
  }),
  error: lenient({ name: z.string(), data: lenient({ message: z.string(), statusCode: z.number() }) }),
});

const ERROR_CLASSES: Record<string, ErrorClass> = {
  ProviderAuthError: 'login',
  ContextOverflowError: 'context',
};

export const opencode: Adapter<z.output<typeof eventSchema>> = {
  name: 'opencode',
  label: 'OpenCode',
  program: 'opencode',
  install: 'npm install -g opencode-ai',
  login: 'Run "opencode auth login", or set your provider\'s API key',
  workspaceAccess: 'edit any file and run any shell command as you',
  loads: ['AGENTS.md'],
  needs: () => ({
    hosts: [
      'opencode.ai',
      '*.opencode.ai',
      'models.dev',
      'api.anthropic.com',
      'api.openai.com',
      'generativelanguage.googleapis.com',
      'openrouter.ai',
    ],
    write: ['.local/share', '.local/state', '.cache', '.config'].map((folder) => `${folder}/opencode`),
    keep: ['opencode.json', 'opencode.jsonc', 'AGENTS.md', 'plugin', 'plugins'].map(
      (name) => `.config/opencode/${name}`,
    ),
  }),
  reportsCost: true,
  launch: ({ access, model, cwd }) => ({
    // Without --dir it trusts PWD. Without the log it waits out a usage limit in silence.
    args: [
      'run',
      '--format',
      'json',
      '--auto',
      '--dir',
      cwd,
      '--print-logs',
      '--log-level',
      'ERROR',
      ...(model ? ['--model', model] : []),
    ],
    env: access === 'read-only' ? { OPENCODE_PERMISSION: '{"edit":"deny","bash":"deny"}' } : {},
  }),
  eventSchema,
  read({ type, part = {}, error }, report) {
    if (type === 'text') report.say(part.text ?? '');
    else if (type === 'tool_use') {
      report.tool(part.tool ?? 'tool', part.state?.input);
      report.toolOutput(part.state?.output ?? part.state?.error);
    } else if (type === 'step_finish') {
      const { input = 0, output, cache: { read = 0, write = 0 } = {} } = part.tokens ?? {};
      report.usage = addUsage(report.usage, {
        inputTokens: input + read + write,
        outputTokens: output,
        costUsd: part.cost,
      });
      if (part.reason === 'length') report.cutShort("at the model's limit for one answer");
      if (part.reason === 'stop' || part.reason === 'length') report.finish();
    } else if (type === 'error') {
      const { name = '', data } = error ?? {};
      report.finish(classify(data?.message ?? name, data?.statusCode, ERROR_CLASSES[name]));
    }
  },
  readStderr(line, report) {
    // The small model only names the session.
    const said = /message="stream error".* small=false .*error\.error="(.*)"/.exec(line)?.[1];
    const error = said === undefined ? undefined : classify(said);
    if (error?.class === 'usage-limit') report.giveUp(error);
    else if (error) report.retrying(error);
  },
};
