/** The MCP servers that the user has set up for Claude Code. It allows their tools only by each server's name. */
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { unlessSystemError } from '../base/errors';
import { tryParseJson } from '../base/json';
import { isInside, readText } from '../workspace/files';
import type { LaunchRequest } from './adapter';
import { lenient } from './eventSchema';

const servers = z.record(z.string(), z.unknown());
const approvals = { enabledMcpjsonServers: z.array(z.string()), enableAllProjectMcpServers: z.boolean() };
const userFile = lenient({
  mcpServers: servers,
  projects: z.record(z.string(), lenient({ mcpServers: servers, ...approvals }).catch({})),
});
const settingsFile = lenient({ ...approvals, enabledPlugins: z.record(z.string(), z.unknown()) });

function read<T>(path: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(tryParseJson(unlessSystemError(() => readText(path)) ?? '')).data;
}

/** Returns the tools to allow, and the arguments that a worktree needs. */
export function claudeServers({ cwd, projectRoot = cwd, scratchDir }: LaunchRequest): {
  tools: string[];
  args: string[];
} {
  const { CLAUDE_CONFIG_DIR } = process.env;
  const user = read(join(CLAUDE_CONFIG_DIR || homedir(), '.claude.json'), userFile);
  const local = user?.projects?.[projectRoot.replaceAll('\\', '/')];
  const settings = [
    join(CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json'),
    join(projectRoot, '.claude/settings.local.json'),
  ].map((path) => read(path, settingsFile));
  // A server that the repository names counts once the user has approved it.
  const approved = Object.keys(read(join(projectRoot, '.mcp.json'), userFile)?.mcpServers ?? {}).filter(
    (name) =>
      [local, ...settings].some(
        (each) => each?.enableAllProjectMcpServers === true || each?.enabledMcpjsonServers?.includes(name),
      ),
  );
  // A plugin's server is mostly named after it.
  const plugins = Object.keys(settings[0]?.enabledPlugins ?? {}).map((plugin) =>
    plugin.replace(/^([^@]*).*/, 'plugin_$1_$1'),
  );
  const names = [...Object.keys({ ...user?.mcpServers, ...local?.mcpServers }), ...approved, ...plugins];
  const tools = names.map((name) => `mcp__${name.replace(/[^\w-]/g, '_')}`);
  if (isInside(projectRoot, cwd) || Object.keys(local?.mcpServers ?? {}).length === 0)
    return { tools, args: [] };
  // Those for this project alone are noted under its path.
  const path = join(scratchDir, 'mcp.json');
  writeFileSync(path, JSON.stringify({ mcpServers: local?.mcpServers }), { mode: 0o600 });
  return { tools, args: ['--mcp-config', path] };
}
