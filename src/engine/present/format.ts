import type { Usage } from '../../agents/adapter';

/** Dollars where the agent reports them, else tokens, else nothing. */
export function formatUsage({ costUsd, inputTokens = 0, outputTokens = 0 }: Usage): string {
  if (costUsd) return costUsd < 0.005 ? 'under $0.01' : `$${costUsd.toFixed(2)}`;
  const tokens = inputTokens + outputTokens;
  return tokens > 0 ? `${tokens.toLocaleString('en')} tokens` : '';
}

export function progressBar(done: number, total: number): string {
  const cells = Math.min(Math.max(total, 1), 10);
  const filled = total === 0 ? 0 : Math.floor((done / total) * cells);
  return '▰'.repeat(filled) + '▱'.repeat(cells - filled);
}
