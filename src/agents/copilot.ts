import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { readText } from '../workspace/files';
import { type Adapter, addUsage, type Usage } from './adapter';
import { classify, type ErrorClass } from './errors';

interface CopilotEvent {
  type: string;
  exitCode?: number;
  data?: {
    content?: string;
    toolName?: string;
    arguments?: unknown;
    result?: { content?: string };
    error?: { message?: string };
    errorType?: string;
    statusCode?: number;
    message?: string;
  };
}

const USAGE_FILE = 'usage.json';
const ERROR_CLASSES: Record<string, ErrorClass> = { authentication: 'login', rate_limit: 'usage-limit' };

const ACCESS = {
  'read-only': ['--deny-tool=write', '--deny-tool=shell'],
  workspace: [],
  full: ['--allow-all-paths', '--allow-all-urls'],
};

export const copilot: Adapter<CopilotEvent> = {
  name: 'copilot',
  label: 'Copilot',
  program: 'copilot',
  install: 'npm install -g @github/copilot',
  login: 'Run "copilot login", or set COPILOT_GITHUB_TOKEN',
  workspaceAccess: 'edit files in this project and run any shell command as you',
  loads: ['AGENTS.md', 'CLAUDE.md'],
  reportsCost: false,
  launch: ({ access, model, scratchDir }) => ({
    args: [
      ...['--output-format', 'json', '--allow-all-tools', '--no-ask-user', ...ACCESS[access]],
      ...['--usage-output-file', join(scratchDir, USAGE_FILE), ...(model ? ['--model', model] : [])],
    ],
  }),
  read({ type, exitCode, data = {} }, report) {
    if (type === 'assistant.message') report.say(data.content ?? '');
    else if (type === 'tool.execution_start') report.tool(data.toolName ?? 'tool', data.arguments);
    else if (type === 'tool.execution_complete')
      report.toolOutput(data.result?.content ?? data.error?.message);
    else if (type === 'session.error')
      report.finish(classify(data.message ?? '', data.statusCode, ERROR_CLASSES[data.errorType ?? '']));
    else if (type === 'result' && exitCode === 0) report.finish();
  },
  afterExit({ scratchDir }, report) {
    const file = parse(readText(join(scratchDir, USAGE_FILE)) ?? '') as
      { modelMetrics?: Record<string, { usage?: Usage }> } | undefined;
    for (const { usage = {} } of Object.values(file?.modelMetrics ?? {}))
      report.usage = addUsage(report.usage, usage);
  },
};
