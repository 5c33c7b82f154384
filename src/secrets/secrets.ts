/** Finds and masks secrets, in a whole text or in one that comes piece by piece. */
import ansiRegex from 'ansi-regex';
import { secretValuesIn, secretValuesNamedIn } from './environment';
import { type FoundSecret, keysIn } from './keyFormats';

const MASK = '[secret]';
const KEY_START = /-----BEGIN [A-Z ]*PRIVATE KEY/;
// Line breaks in a key may be escaped, as in JSON. Its body comes in lines of 64 or 70 characters.
const KEY_BODY = /(?<!\\)[A-Za-z0-9+/]{60,}={0,2}/g;
const KEY_END = /-----END [A-Z ]*PRIVATE KEY/;
const MOST_KEY_LINES = 120;
const LONGEST_PIECE = 64 * 1024;
const LONGEST_SECRET = 1024;

const SHORTEST_PART = 8;

const noted = new Map<string, string>();

/** From now on, the keys among a file's variables are secrets too. */
export function noteSecrets(variables: NodeJS.ProcessEnv): void {
  for (const [value, name] of secretValuesIn(variables, true)) noted.set(value, name);
}

/** The same for a note or a command that the user has typed. */
export function noteSecretsIn(text: string): void {
  for (const [value, name] of secretValuesNamedIn(text)) noted.set(value, name);
}

/** It remembers whether it is inside a private key, so one text needs one finder. */
export class SecretFinder {
  // The longest first, since one may hold another.
  private readonly values = [...noted, ...secretValuesIn(process.env)].sort(
    ([a], [b]) => b.length - a.length,
  );
  private keyLinesLeft = 0;

  constructor(private readonly onSecret?: (secret: FoundSecret) => void) {}

  mask(text: string): string {
    const secrets = this.find(text);
    for (const secret of secrets) this.onSecret?.(secret);
    const masked = secrets.reduce((rest, { value }) => rest.replaceAll(value, MASK), text);
    return masked.includes('…')
      ? this.values.reduce((rest, [value]) => maskShortened(rest, value), masked)
      : masked;
  }

  private find(text: string): FoundSecret[] {
    const fromEnvironment = this.values
      .filter(([value]) => text.includes(value))
      .map(([value, name]) => ({
        value,
        what: `the value of ${name}`,
      }));
    // A colour's code ends in a letter, which would hide where a token begins.
    return [...fromEnvironment, ...keysIn(text.replace(ansiRegex(), ' ')), ...this.privateKeysIn(text)];
  }

  private privateKeysIn(text: string): FoundSecret[] {
    if (this.keyLinesLeft === 0 && !KEY_START.test(text)) return [];
    return text.split('\n').flatMap((line) => {
      if (KEY_START.test(line)) this.keyLinesLeft = MOST_KEY_LINES;
      const values = (this.keyLinesLeft > 0 && line.match(KEY_BODY)) || [];
      this.keyLinesLeft = KEY_END.test(line) ? 0 : Math.max(0, this.keyLinesLeft - 1);
      return values.map((value) => ({ value, what: 'a private key' }));
    });
  }
}

/** A text may have been shortened in the middle of a secret. */
function maskShortened(text: string, value: string): string {
  const start = text.lastIndexOf(value.slice(0, SHORTEST_PART));
  const end = text.indexOf('…', start);
  return start >= 0 && end >= 0 && value.startsWith(text.slice(start, end))
    ? maskShortened(text.slice(0, start), value) + MASK + text.slice(end)
    : text;
}

/** For the pieces of one text, in their order. */
export function streamMask(): (text: string) => string {
  const finder = new SecretFinder();
  return (text) => finder.mask(text);
}

// They name things in git or on disk. A variable such as CACHE_KEY may well hold a commit's ID.
const NAMES = /^(?:type|time|run|id|prds?|key|story|branch|base|commit|from|to|ref|log|about)$/;

/** The JSON of an event, with each of its texts masked. */
export function maskedJson(event: object): string {
  const { note, refinement } = event as Partial<Record<string, unknown>>;
  for (const text of [note, refinement]) if (typeof text === 'string') noteSecretsIn(text);
  const mask = streamMask();
  return JSON.stringify(event, (key, value: unknown) =>
    typeof value === 'string' && !NAMES.test(key) ? mask(value) : value,
  );
}

export function maskSecrets(text: string): string {
  return new SecretFinder().mask(text);
}

/** Masks a stream. It holds back the unfinished line, in which a secret may have begun. */
export class MaskedStream {
  private pending = '';

  constructor(
    private readonly onText: (text: string) => void,
    private readonly finder = new SecretFinder(),
  ) {}

  write(text: string): void {
    const all = this.pending + text;
    const lineEnd = Math.max(all.lastIndexOf('\n'), all.lastIndexOf('\r')) + 1;
    this.pending = all.slice(lineEnd);
    if (lineEnd > 0) this.onText(this.finder.mask(all.slice(0, lineEnd)));
    if (this.pending.length <= LONGEST_PIECE) return;
    const masked = this.finder.mask(this.pending);
    this.onText(masked.slice(0, -LONGEST_SECRET));
    this.pending = masked.slice(-LONGEST_SECRET);
  }

  flush(): void {
    if (this.pending) this.onText(this.finder.mask(this.pending));
    this.pending = '';
  }
}
