/** Follows Cursor's documentation. It has not been run against the real CLI. */
import * as z from 'zod';
import type { Adapter } from './adapter';
import { CLAUDE_FIELDS, readClaudeEvent } from './claude';
import { lenient } from './eventSchema';

const toolCall = lenient({
  args: z.unknown(),
  result: lenient({
    success: lenient({ stdout: z.string() }),
    failure: lenient({ stderr: z.string() }),
    rejected: z.unknown(),
  }),
});

const eventSchema = lenient({
  ...CLAUDE_FIELDS,
  /** Keyed by the kind of tool, as in `shellToolCall`. */
  tool_call: z.record(z.string(), toolCall.catch({})),
});

export const cursor: Adapter<z.output<typeof eventSchema>> = {
  name: 'cursor',
  label: 'Cursor',
  program: 'cursor-agent',
  install: 'see https://cursor.com/cli',
  login: 'Run "cursor-agent login", or set CURSOR_API_KEY',
  workspaceAccess: 'edit files and run any shell command as you',
  loads: ['AGENTS.md', 'CLAUDE.md'],
  needs: () => ({
    hosts: ['*.cursor.sh', '*.cursor.com'],
    write: ['.cursor', '.config/cursor'],
    keep: ['mcp.json', 'hooks.json', 'extensions'].map((name) => `.cursor/${name}`),
  }),
  reportsCost: false,
  launch: ({ access, model }) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--trust'],
      ...(access === 'read-only' ? ['--mode', 'ask'] : ['--force']),
      ...(model ? ['--model', model] : []),
    ],
  }),
  eventSchema,
  read(event, report) {
    if (event.type !== 'tool_call') return readClaudeEvent(event, report);
    const [kind = 'tool', { args, result } = {}] =
      Object.entries(event.tool_call ?? {}).find(([key]) => key.endsWith('ToolCall')) ?? [];
    if (event.subtype === 'started') report.tool(kind.replace(/ToolCall$/, ''), args);
    else
      report.toolOutput(result?.rejected ? 'Denied.' : (result?.success?.stdout ?? result?.failure?.stderr));
  },
};
