/** Bytes to text and back: UTF-8, or what a BOM says. A BOM stays in the text, so unchanged text gives the same bytes. */
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { RalphError } from '../base/errors';

export const NOT_UTF8 =
  'is not saved as UTF-8. In VS Code, use "Reopen with Encoding" until it reads right, then "Save with Encoding" and UTF-8.';

/** Bytes that are no text become U+FFFD. */
export function decode(bytes: Buffer): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { ignoreBOM: true }).decode(bytes);
}

/** In the encoding of `old`. */
export function encode(text: string, old: Buffer = Buffer.of()): Buffer {
  const encoding = getBOMEncoding(old) ?? 'utf-8';
  return encoding === 'utf-16be' ? Buffer.from(text, 'utf-16le').swap16() : Buffer.from(text, encoding);
}

/** Whether `text` is all that the bytes say. UTF-16 without a BOM shows in its zeros. */
export function isDecoded(bytes: Buffer, text: string): boolean {
  return !text.includes('\0') && encode(text, bytes).equals(bytes);
}

/** For what a person has written, of which no letter may be misread. */
export function decodeDocument(bytes: Buffer, name: string): string {
  const text = decode(bytes);
  if (!isDecoded(bytes, text)) throw new RalphError(`${name} ${NOT_UTF8}`);
  return text;
}
