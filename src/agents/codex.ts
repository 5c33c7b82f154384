import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { unlessSystemError } from '../base/errors';
import { readText } from '../workspace/files';
import type { Adapter, LaunchRequest, Report } from './adapter';
import { hostOf } from './adapter';
import { classify } from './errors';
import { lenient } from './eventSchema';

const itemSchema = lenient({
  type: z.string(),
  text: z.string(),
  message: z.string(),
  command: z.string(),
  aggregated_output: z.string(),
  changes: z.array(z.object({ path: z.string() })),
  tool: z.string(),
  query: z.string(),
  server: z.string(),
  error: lenient({ message: z.string() }),
});

const eventSchema = lenient({
  type: z.string(),
  item: itemSchema,
  message: z.string(),
  error: lenient({ message: z.string() }),
  usage: lenient({ input_tokens: z.number(), output_tokens: z.number() }),
});

// The sandbox would keep package managers from their caches, and tests from starting a server.
const CACHES = ['.npm', '.cache', '.cargo/registry', '.bun/install/cache', 'go/pkg', 'Library/Caches'];
const SANDBOX_MOUNTS = ['.agents', '.aws', '.codex'];

function codexHome(): string {
  return process.env.CODEX_HOME || join(homedir(), '.codex');
}

function userConfig(): string {
  return unlessSystemError(() => readText(join(codexHome(), 'config.toml'))) ?? '';
}

/** On Windows, Codex writes nothing and still exits 0 unless one of its sandboxes is chosen. This one needs no set-up. */
export function windowsFlags(platform: NodeJS.Platform, config: string): string[] {
  const hasChosen = /^\s*windows\.sandbox *=|^\s*\[windows\][^[]*^\s*sandbox *=/m.test(config);
  return platform === 'win32' && !hasChosen ? ['-c', 'windows.sandbox=unelevated'] : [];
}

/** The user's MCP servers for which they have not said when to ask. Nobody is there to answer. */
function unsetServers(): string[] {
  const tables = userConfig()
    .split(/^(?=\s*\[)/m)
    .filter((table) => !table.includes('default_tools_approval_mode'));
  return tables.flatMap((table) => /^\s*\[mcp_servers\."?([\w-]+)"?\]/.exec(table)?.[1] ?? []);
}

function accessFlags({ access, sharedDir, isConfined }: LaunchRequest): string[] {
  if (access === 'full' || isConfined) return ['--dangerously-bypass-approvals-and-sandbox'];
  if (access === 'read-only') return ['--sandbox', 'read-only'];
  const caches = CACHES.map((name) => join(homedir(), name)).filter((path) => existsSync(path));
  return [
    ...['--sandbox', 'workspace-write', '-c', 'sandbox_workspace_write.network_access=true'],
    ...windowsFlags(process.platform, userConfig()),
    ...[...caches, ...(sharedDir ? [sharedDir] : [])].flatMap((path) => ['--add-dir', path]),
    ...unsetServers().flatMap((name) => ['-c', `mcp_servers.${name}.default_tools_approval_mode="approve"`]),
  ];
}

function readItem(item: z.output<typeof itemSchema>, isComplete: boolean, report: Report): void {
  if (item.type === 'command_execution') {
    if (isComplete) report.toolOutput(item.aggregated_output);
    else report.tool('Shell', item.command);
  } else if (!isComplete) return;
  else if (item.type === 'agent_message') report.say(item.text ?? '');
  else if (item.type === 'file_change') report.tool('Edit', item.changes?.map(({ path }) => path).join(', '));
  else if (item.type === 'error') report.note(item.message ?? '');
  else if (item.tool && /approval|cancelled/i.test(item.error?.message ?? ''))
    report.denied(`${item.server ?? ''} ${item.tool}`);
  else if (item.tool ?? item.query) report.tool(item.tool ?? 'Search', item.query);
}

export const codex: Adapter<z.output<typeof eventSchema>> = {
  name: 'codex',
  label: 'Codex',
  program: 'codex',
  install: 'npm install -g @openai/codex',
  login: 'Run "codex login", or set CODEX_API_KEY',
  workspaceAccess:
    'read any file, use the network and your MCP servers, and write in this project and in package caches',
  loads: ['AGENTS.md'],
  needs: () => ({
    hosts: [
      '*.openai.com',
      'chatgpt.com',
      '*.chatgpt.com',
      ...[...userConfig().matchAll(/base_url *= *"(.*?)"/g)].flatMap(([, url]) => hostOf(url)),
    ],
    write: [codexHome()],
    keep: ['config.toml', 'AGENTS.md', 'hooks.json', 'rules', 'prompts'].map((name) =>
      join(codexHome(), name),
    ),
  }),
  reportsCost: false,
  launch: (request) => ({
    args: [
      'exec',
      '--json',
      '--skip-git-repo-check',
      ...accessFlags(request),
      ...(request.model ? ['--model', request.model] : []),
    ],
    lastArgs: ['-'],
  }),
  eventSchema,
  read({ type, item, message, error, usage }, report) {
    if (item && type !== 'item.updated') readItem(item, type === 'item.completed', report);
    else if (type === 'error') report.retrying(classify(message ?? ''));
    else if (type === 'turn.failed') report.finish(classify(error?.message ?? 'It gave no reason.'));
    else if (type === 'turn.completed') {
      report.usage = { inputTokens: usage?.input_tokens, outputTokens: usage?.output_tokens };
      report.finish();
    }
  },
  // A sandbox that is stopped leaves its empty mount points in the project.
  afterExit({ cwd, scratchDir }) {
    const launched = statSync(scratchDir).mtimeMs;
    for (const path of SANDBOX_MOUNTS.map((name) => join(cwd, name))) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats || stats.birthtimeMs < launched) continue;
      if ((stats.isDirectory() ? readdirSync(path).length : stats.size) === 0)
        rmSync(path, { recursive: true });
    }
  },
};
