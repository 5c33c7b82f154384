/** Text for a terminal: Ralph's own colours, and other people's text without what could steer it. */
import ansiRegex from 'ansi-regex';
import picocolors from 'picocolors';

// After the escape sequences: any other control character but tab and line feed, and bidirectional overrides.
const UNSAFE = new RegExp(`${ansiRegex().source}|[^\\P{Cc}\\t\\n]|[\\u202a-\\u202e\\u2066-\\u2069]`, 'gu');

/** Always on: whoever prints the text removes the colours where they are not wanted. */
export const colours = picocolors.createColors(true);

export function plainText(text: string): string {
  return text.replace(UNSAFE, '');
}

/** Like `plainText`, but colours stay. */
export function colouredText(text: string): string {
  return text.replace(UNSAFE, (sequence) => (/^.\[[\d;]*m$/.test(sequence) ? sequence : ''));
}

export function paint(colour: 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan', text: string): string {
  return colours[colour](plainText(text));
}
