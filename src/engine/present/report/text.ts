import { maskSecrets } from '../../../secrets/secrets';
import { markdownText } from '../markdown';

/** `markdownText`, with secrets masked first. An older journal may hold some, and so may a PRD. */
export function reportText(text: string, longest?: number): string {
  return markdownText(maskSecrets(text), longest);
}

export function section(heading: string, body: string): string {
  return body && `${heading}\n\n${body}`;
}

export function paragraphs(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A list of lines that are Markdown already. */
export function list(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}

export function bullets(lines: readonly string[]): string {
  return list(lines.map((line) => reportText(line, 2000)));
}

export function table(rows: readonly (readonly string[])[]): string {
  const [header = [], ...body] = rows;
  const used = [...header.keys()].filter((column) => body.some((row) => row[column]));
  const line = (row: readonly string[]): string =>
    `| ${used.map((column) => row[column] ?? '').join(' | ')} |`;
  return body.length > 0 ? [header, header.map(() => '---'), ...body].map(line).join('\n') : '';
}
