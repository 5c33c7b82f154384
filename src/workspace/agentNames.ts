export const AGENT_NAMES = ['claude', 'codex', 'cursor', 'amp', 'gemini', 'opencode', 'copilot'] as const;
