/** Follows Cursor's documentation. It has not been run against the real CLI. */
import type { Adapter } from './adapter';
import { type ClaudeEvent, readClaudeEvent } from './claude';

interface ToolCall {
  args?: unknown;
  result?: { success?: { stdout?: string }; failure?: { stderr?: string }; rejected?: unknown };
}

interface CursorEvent extends ClaudeEvent {
  /** Keyed by the kind of tool, as in `shellToolCall`. */
  tool_call?: Record<string, ToolCall>;
}

export const cursor: Adapter<CursorEvent> = {
  name: 'cursor',
  label: 'Cursor',
  program: 'cursor-agent',
  install: 'see https://cursor.com/cli',
  login: 'Run "cursor-agent login", or set CURSOR_API_KEY',
  workspaceAccess: 'edit files and run any shell command as you',
  loads: ['AGENTS.md', 'CLAUDE.md'],
  reportsCost: false,
  launch: ({ access, model }) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--trust'],
      ...(access === 'read-only' ? ['--mode', 'ask'] : ['--force']),
      ...(model ? ['--model', model] : []),
    ],
  }),
  read(event, report) {
    if (event.type !== 'tool_call') return readClaudeEvent(event, report);
    const [kind = 'tool', { args, result } = {}] =
      Object.entries(event.tool_call ?? {}).find(([key]) => key.endsWith('ToolCall')) ?? [];
    if (event.subtype === 'started') report.tool(kind.replace(/ToolCall$/, ''), args);
    else
      report.toolOutput(result?.rejected ? 'Denied.' : (result?.success?.stdout ?? result?.failure?.stderr));
  },
};
