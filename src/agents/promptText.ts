/** Fits text into a prompt. */

/** Cuts at the end of a paragraph, a line or a word. `rest` says where the whole text is. */
export function firstBytes(text: string, bytes: number, rest?: string): string {
  const encoded = Buffer.from(text.slice(0, bytes + 1));
  if (encoded.length <= bytes) return text;
  const start = encoded.toString('utf8', 0, bytes);
  const end = ['\n\n', '\n', '. ', ' ']
    .map((gap) => start.lastIndexOf(gap) + gap.length)
    .find((at) => at > start.length * 0.6);
  const kept = start.slice(0, end ?? -1).trimEnd();
  const fences = kept.match(/^ *`{3,}/gm) ?? [];
  const closing = fences.length % 2 === 1 ? `\n${fences.at(-1) ?? ''}` : '';
  return `${kept}${closing}\n[Cut here.${rest ? ` The rest is in ${rest}` : ''}]`;
}

export function lastBytes(text: string, bytes: number, rest?: string): string {
  const encoded = Buffer.from(text.slice(-bytes - 1));
  if (encoded.length <= bytes) return text;
  const end = encoded.toString('utf8', encoded.length - bytes);
  return `[Cut here.${rest ? ` What came before is in ${rest}` : ''}]\n${end.slice(end.slice(0, 500).indexOf('\n') + 1)}`;
}

/** The largest share of `room` that each text can have, where the short ones leave theirs to the long. */
export function fairShare(texts: readonly string[], room: number): number {
  const sizes = texts.map((text) => Buffer.byteLength(text)).sort((a, b) => a - b);
  let left = room;
  for (const [index, size] of sizes.entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return room;
}

export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(Math.min(longest, 20) + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
