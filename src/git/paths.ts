/**
 * A path in git is bytes. One that is not UTF-8 is held as a string in which each byte above 127 is a lone
 * surrogate, so that it reaches git and the disk unchanged.
 */
import { isUtf8 } from 'node:buffer';
import { resolve } from 'node:path';

const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function decodePaths(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[^\0/\t\n]+/g, (part) => {
    const own = Buffer.from(part, 'latin1');
    return isUtf8(own)
      ? own.toString()
      : part.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
  });
}

export function encodePaths(text: string): Buffer {
  return Buffer.concat(
    text
      .split(ESCAPED_BYTE)
      .map((part, index) => (index % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - 0xdc00))),
  );
}

/** What to hand to `node:fs` for a path from git. */
export function onDisk(root: string, path: string): string | Buffer {
  const whole = resolve(root, path);
  return ESCAPED_BYTE.test(path) ? encodePaths(whole) : whole;
}

export function nulJoined(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join('');
}

export function nulSplit(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

/** Returns a test for these paths, and for whatever lies in those that end in a slash. */
export function pathMatcher(paths: Iterable<string>): (path: string) => boolean {
  const known = new Set(paths);
  return (path) => {
    if (known.has(path)) return true;
    for (let slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1))
      if (known.has(path.slice(0, slash + 1))) return true;
    return false;
  };
}
