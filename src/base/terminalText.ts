// Operating-system commands and their like, cursor and colour commands, then any other control character.
const CONTROL =
  // eslint-disable-next-line no-control-regex
  /\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b\[[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Drops whatever could steer a terminal. */
export function plainText(text: string): string {
  return text.replace(CONTROL, '');
}

/** Like `plainText`, but colours stay. */
export function colouredText(text: string): string {
  return text.replace(CONTROL, (sequence) => (/^.\[[\d;]*m$/.test(sequence) ? sequence : ''));
}

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export function paint(colour: keyof typeof COLOURS, text: string): string {
  return `\x1b[${COLOURS[colour]}m${plainText(text)}\x1b[0m`;
}
