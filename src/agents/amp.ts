/** Follows Amp's documentation. It has not been run against the real CLI. */
import type { Adapter } from './adapter';
import { type ClaudeEvent, claudeEvent, readClaudeEvent } from './claude';

export const amp: Adapter<ClaudeEvent> = {
  name: 'amp',
  label: 'Amp',
  program: 'amp',
  install: 'see https://ampcode.com/manual',
  login: 'Run "amp login", or set AMP_API_KEY',
  workspaceAccess: 'edit files and run any shell command as you',
  loads: ['AGENTS.md'],
  needs: () => ({ hosts: ['ampcode.com', '*.ampcode.com'], write: ['.local/share/amp', '.cache/amp'] }),
  reportsCost: false,
  // It has no flag for permissions, so a reviewer's changes are undone afterwards. Its mode picks the model.
  launch: ({ model }) => ({
    args: ['--execute', '--stream-json', '--no-ide', ...(model ? ['--mode', model] : [])],
  }),
  eventSchema: claudeEvent,
  read: readClaudeEvent,
};
