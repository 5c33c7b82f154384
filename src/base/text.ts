export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).trimEnd()}…`;
}

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount} ${amount === 1 ? singular : plural}`;
}

/** Lower-case words joined by hyphens: safe as a file name and as part of a branch name. */
export function kebabCase(text: string): string {
  const words = text
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  return Array.from((words ?? []).join('-'))
    .slice(0, 50)
    .join('')
    .replace(/-$/, '');
}

/** `name`, `name-2`, `name-3`: the names that a caller tries in turn. */
export function numbered(name: string, number: number, separator = '-'): string {
  return number > 1 ? `${name}${separator}${number}` : name;
}

export function joinParts(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** Any text as one part of a ref or file name. `US-001` stays as it is. */
export function safeName(text: string): string {
  const name = text.slice(0, 60).replace(/[^\p{L}\p{N}_.]+|\.{2,}/gu, '-');
  return name.replace(/^[-.]+|[-.]+$/g, '').replace(/\.lock$/, '-lock') || 'story';
}

const MOST_LISTED = 5;

/** `a, b, c`, and of a long list only the first few. */
export function listed(items: readonly string[]): string {
  const more = items.length - MOST_LISTED;
  return more > 1 ? `${items.slice(0, MOST_LISTED).join(', ')} and ${more} more` : items.join(', ');
}

/** Any text as one word of a command for the system's shell. */
export function shellWord(text: string): string {
  if (/^[\w./-]+$/.test(text)) return text;
  return process.platform === 'win32'
    ? `"${text.replaceAll('"', '""')}"`
    : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function capitalised(text: string): string {
  return text.replace(/^./, (letter) => letter.toUpperCase());
}

export function asSentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

/** `12 KB`, `340 MB`, `1.2 GB`. */
export function formatBytes(bytes: number): string {
  if (bytes >= 2 ** 30) return `${(bytes / 2 ** 30).toFixed(1)} GB`;
  return bytes >= 2 ** 20 ? `${Math.round(bytes / 2 ** 20)} MB` : `${Math.ceil(bytes / 1024)} KB`;
}
