import { join } from 'node:path';
import * as z from 'zod';
import { tryParseJson } from '../base/json';
import { readText } from '../workspace/files';
import { type Adapter, addUsage } from './adapter';
import { classify, type ErrorClass } from './errors';
import { lenient } from './eventSchema';

const eventSchema = lenient({
  type: z.string(),
  exitCode: z.number(),
  data: lenient({
    content: z.string(),
    toolName: z.string(),
    arguments: z.unknown(),
    result: lenient({ content: z.string() }),
    error: lenient({ code: z.string(), message: z.string() }),
    errorType: z.string(),
    statusCode: z.number(),
    message: z.string(),
  }),
});

const usageFile = lenient({
  modelMetrics: z.record(
    z.string(),
    lenient({ usage: lenient({ inputTokens: z.number(), outputTokens: z.number() }) }),
  ),
});

const USAGE_FILE = 'usage.json';
const ERROR_CLASSES: Record<string, ErrorClass> = { authentication: 'login', rate_limit: 'usage-limit' };

const ACCESS = {
  'read-only': ['--deny-tool=write', '--deny-tool=shell'],
  workspace: [],
  full: ['--allow-all-paths', '--allow-all-urls'],
};

export const copilot: Adapter<z.output<typeof eventSchema>> = {
  name: 'copilot',
  label: 'Copilot',
  program: 'copilot',
  install: 'npm install -g @github/copilot',
  login: 'Run "copilot login", or set COPILOT_GITHUB_TOKEN',
  workspaceAccess: 'edit files in this project and run any shell command as you',
  loads: ['AGENTS.md', 'CLAUDE.md'],
  needs: () => ({
    hosts: ['*.githubcopilot.com', 'api.github.com'],
    write: ['.copilot', '.cache/copilot'],
    keep: ['.copilot/mcp-config.json', '.copilot/hooks'],
    // Without a token of its own, it logs in with one of these.
    variables:
      process.env.COPILOT_GITHUB_TOKEN || process.env.COPILOT_PROVIDER_BASE_URL
        ? []
        : ['GH_TOKEN', 'GITHUB_TOKEN'],
  }),
  reportsCost: false,
  launch: ({ access, model, scratchDir, sharedDir }) => ({
    args: [
      ...['--output-format', 'json', '--allow-all-tools', '--no-ask-user', ...ACCESS[access]],
      ...(sharedDir ? ['--add-dir', sharedDir] : []),
      ...['--usage-output-file', join(scratchDir, USAGE_FILE), ...(model ? ['--model', model] : [])],
    ],
  }),
  eventSchema,
  read({ type, exitCode, data = {} }, report) {
    if (type === 'assistant.message') report.say(data.content ?? '');
    else if (type === 'tool.execution_start') report.tool(data.toolName ?? 'tool', data.arguments);
    else if (type === 'tool.execution_complete' && data.error?.code === 'denied')
      report.denied('a tool', data.error.message);
    else if (type === 'tool.execution_complete')
      report.toolOutput(data.result?.content ?? data.error?.message);
    else if (type === 'abort') report.cutShort('(aborted)');
    else if (type === 'session.error')
      report.finish(classify(data.message ?? '', data.statusCode, ERROR_CLASSES[data.errorType ?? '']));
    else if (type === 'result' && exitCode === 0) report.finish();
  },
  afterExit({ scratchDir }, report) {
    const file = usageFile.safeParse(tryParseJson(readText(join(scratchDir, USAGE_FILE)) ?? '')).data;
    for (const { usage = {} } of Object.values(file?.modelMetrics ?? {}))
      report.usage = addUsage(report.usage, usage);
  },
};
