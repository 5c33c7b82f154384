import { colouredText, plainText } from '../base/terminalText';
import { realPath, relativePath } from '../workspace/files';

function forStream(stream: NodeJS.WriteStream, text: string): string {
  return stream.isTTY && !process.env.NO_COLOR ? colouredText(text) : plainText(text);
}

/** Text from a PRD or an agent passes through here, so it can never steer the terminal. */
export function write(text: string): void {
  process.stdout.write(forStream(process.stdout, text));
}

export function print(line = ''): void {
  write(`${line}\n`);
}

export function printError(line: string): void {
  process.stderr.write(forStream(process.stderr, `${line}\n`));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Rows whose columns line up. The last column may be of any length. */
export function printTable(rows: readonly (readonly string[])[]): void {
  const width = (cell = ''): number => plainText(cell).length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, width(row[column])), 0),
  );
  const lines = rows.map((row) =>
    row.map(
      (cell, column) => cell + ' '.repeat(column < row.length - 1 ? (widths[column] ?? 0) - width(cell) : 0),
    ),
  );
  print(lines.map((cells) => cells.join('  ').trimEnd()).join('\n'));
}

/** A path as the user would type it from here. */
export function shownPath(path: string): string {
  return relativePath(realPath(process.cwd()), path);
}
