/** Bytes to text and back, such that unchanged text gives the very same bytes. A BOM stays in the text. */
import { isUtf8 } from 'node:buffer';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { windows1252fromString, windows1252toString } from '@exodus/bytes/single-byte.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'windows-1252';

const WINDOWS_1252 = windows1252toString(Uint8Array.from({ length: 256 }, (_, byte) => byte));

export function encodingOf(bytes: Buffer): Encoding {
  // Without a BOM, UTF-16 shows in the zero byte of the first character.
  const stated =
    getBOMEncoding(bytes) ?? (['utf-16be', 'utf-16le'] as const)[bytes.subarray(0, 2).indexOf(0)];
  if (stated && stated !== 'utf-8' && bytes.length % 2 === 0) return stated;
  return isUtf8(bytes) ? 'utf-8' : 'windows-1252';
}

export function decode(bytes: Buffer, encoding = encodingOf(bytes)): string {
  if (encoding === 'windows-1252') return windows1252toString(bytes);
  return encoding === 'utf-16be'
    ? Buffer.from(bytes).swap16().toString('utf-16le')
    : bytes.toString(encoding);
}

/** A character that Windows-1252 lacks becomes a question mark. */
export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf-16be') return Buffer.from(text, 'utf-16le').swap16();
  if (encoding !== 'windows-1252') return Buffer.from(text, encoding);
  const known = text.replace(/\P{ASCII}/gu, (character) =>
    WINDOWS_1252.includes(character) ? character : '?',
  );
  return Buffer.from(windows1252fromString(known));
}
