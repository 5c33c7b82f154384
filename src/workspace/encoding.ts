/** Bytes to text and back, such that unchanged text gives the very same bytes. A BOM stays in the text. */
import { isUtf8 } from 'node:buffer';

export type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'windows-1252';

// What Windows-1252 has at 0x80 to 0x9F. Elsewhere it is Latin-1.
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ';

export function encodingOf(bytes: Buffer): Encoding {
  const [first, second, third, fourth] = bytes;
  if (bytes.length % 2 === 0) {
    if ((first === 0xff && second === 0xfe) || (first && second === 0 && fourth === 0)) return 'utf16le';
    if ((first === 0xfe && second === 0xff) || (first === 0 && second && third === 0)) return 'utf16be';
  }
  return isUtf8(bytes) ? 'utf8' : 'windows-1252';
}

export function decode(bytes: Buffer, encoding = encodingOf(bytes)): string {
  if (encoding === 'utf16be') return Buffer.from(bytes).swap16().toString('utf16le');
  if (encoding !== 'windows-1252') return bytes.toString(encoding);
  return bytes
    .toString('latin1')
    .replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80));
}

export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf16be') return Buffer.from(text, 'utf16le').swap16();
  if (encoding !== 'windows-1252') return Buffer.from(text, encoding);
  const narrowed = text.replace(/[\u0100-\uffff]/g, (character) =>
    WINDOWS_1252.includes(character) ? String.fromCharCode(0x80 + WINDOWS_1252.indexOf(character)) : '?',
  );
  return Buffer.from(narrowed, 'latin1');
}
