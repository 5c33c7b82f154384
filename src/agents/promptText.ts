/** Fits text into a prompt. */

export function firstBytes(text: string, bytes: number): string {
  const encoded = Buffer.from(text.slice(0, bytes + 1));
  return encoded.length <= bytes ? text : `${encoded.toString('utf8', 0, bytes)}\n[cut]`;
}

export function lastBytes(text: string, bytes: number): string {
  const encoded = Buffer.from(text.slice(-bytes - 1));
  return encoded.length <= bytes ? text : `[cut]\n${encoded.toString('utf8', encoded.length - bytes)}`;
}

export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(Math.min(longest, 20) + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
