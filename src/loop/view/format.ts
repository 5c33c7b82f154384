import type { Usage } from '../../agents/adapter';

/** `12s`, `4m 32s`, `2h 5m`. */
export function formatDuration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${whole % 60}s`;
  return `${Math.floor(whole / 3600)}h ${Math.floor((whole % 3600) / 60)}m`;
}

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

export function joinParts(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** The person's own date, not Greenwich's, as in `2031-04-09`. */
export function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export function secondsBetween(start: { time: string }, end: { time: string }): number {
  return (Date.parse(end.time) - Date.parse(start.time)) / 1000;
}
