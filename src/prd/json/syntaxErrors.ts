import { type ParseError, printParseErrorCode } from 'jsonc-parser';
import type { Fix, ReaderFinding, Span } from '../model';
import { insertAt } from '../text';

const STRING = /"(?:[^"\\]|\\.)*"/g;

const EXPLANATIONS: Record<string, string> = {
  CommaExpected: 'A comma is missing before this.',
  ColonExpected: 'A colon is missing before this.',
  ValueExpected: 'A value is missing here.',
  PropertyNameExpected: 'A name in double quotes is missing here.',
  CloseBraceExpected: 'A closing "}" is missing.',
  CloseBracketExpected: 'A closing "]" is missing.',
  EndOfFileExpected: 'The JSON has ended before this. Remove it, or a bracket that closes too early.',
  UnexpectedEndOfString: 'This string has no closing quote on its line.',
  UnexpectedEndOfComment: 'This comment is never closed.',
  InvalidEscapeCharacter: 'This string has a backslash that escapes nothing. Write it as "\\\\".',
  InvalidCharacter: 'This string holds a raw control character. Escape or remove it.',
  InvalidSymbol: 'This is not JSON. Put text in straight double quotes, or remove it.',
};

export function explainSyntaxError(text: string, error: ParseError): ReaderFinding {
  const code = printParseErrorCode(error.error);
  const start = Math.min(error.offset, Math.max(0, text.length - 1));
  const span = { start, end: Math.min(text.length, start + Math.max(1, error.length)) };
  const message = EXPLANATIONS[code] ?? 'This is not a valid JSON value. Correct or remove it.';
  return { rule: 'json-syntax', span, message, fix: sureRepair(text, code, span) };
}

function sureRepair(text: string, code: string, span: Span): Fix | undefined {
  const token = text.slice(span.start, span.end);
  const replaceWith = (title: string, replacement: string): Fix => ({
    title,
    isSafe: true,
    edits: [{ span, text: replacement }],
  });
  if (code === 'CommaExpected') return missingComma(text, span);
  if (code === 'InvalidCharacter') {
    const escaped = token.replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
    return replaceWith('Escape the control character', escaped);
  }
  if (code === 'InvalidSymbol' && /^(?:true|false|null)$/i.test(token)) {
    return replaceWith(`Write ${token.toLowerCase()}`, token.toLowerCase());
  }
  return undefined;
}

function missingComma(text: string, next: Span): Fix | undefined {
  const before = text.slice(0, next.start).trimEnd();
  // On one line, two values in a row more often mean an unescaped quote.
  const isOnNewLine = /[\r\n]/.test(text.slice(before.length, next.start));
  const isBetweenObjects = before.endsWith('}') && text[next.start] === '{';
  const lastLine = before.slice(before.lastIndexOf('\n') + 1);
  const endsInComment = /\/\/|\/\*|\*\//.test(lastLine.replace(STRING, ''));
  if (endsInComment || !(isOnNewLine || isBetweenObjects)) return undefined;
  return { title: 'Add the missing comma', isSafe: true, edits: [insertAt(before.length, ',')] };
}
