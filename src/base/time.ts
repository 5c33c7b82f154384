/** `12s`, `4m 32s`, `2h 5m`. */
export function formatDuration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${whole % 60}s`;
  return `${Math.floor(whole / 3600)}h ${Math.floor((whole % 3600) / 60)}m`;
}

/** The user's own date, not UTC's, as in `2031-04-09`. */
export function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export function secondsBetween(start: { time: string }, end: { time: string }): number {
  return (Date.parse(end.time) - Date.parse(start.time)) / 1000;
}

/** When the clock next shows `23:00` or `11pm`. A date has to lie ahead. */
export function nextTime(text: string, now: Date): number | undefined {
  if (/^\d{4}-\d\d-\d\d[T ]\d/.test(text))
    return Date.parse(text) > now.getTime() ? Date.parse(text) : undefined;
  const [, hour, minute, half] = /^(\d\d?)(?:[:.]([0-5]\d))? ?([ap]m)?$/i.exec(text.trim()) ?? [];
  if (!(minute ?? half) || Number(hour) > (half ? 12 : 23)) return undefined;
  const time = new Date(now);
  time.setHours(
    half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour),
    Number(minute ?? 0),
    0,
    0,
  );
  // During that minute itself, it means now.
  if (time.getTime() + 60_000 <= now.getTime()) time.setDate(time.getDate() + 1);
  return time.getTime();
}

export function timeText(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}
