import { type DocumentSymbol, SymbolKind } from 'vscode-languageserver/node';
import { oneLine, shorten } from '../../base/text';
import type { Story } from '../../prd/model';
import type { PrdDocument } from '../prdDocument';
import type { Feature } from './feature';

export const outline: Feature = {
  capabilities: { documentSymbolProvider: { label: 'Ralph' }, foldingRangeProvider: true },
  register(connection, documents) {
    connection.onDocumentSymbol(({ textDocument }) => {
      const document = documents.get(textDocument.uri);
      return document?.prd.stories.map((story) => symbolOf(document, story));
    });
    connection.onFoldingRanges(({ textDocument }) => {
      const document = documents.get(textDocument.uri);
      // A closing brace stays in view, as in any JSON file.
      const lastLines = document?.prd.dialect === 'json' ? 1 : 0;
      return document?.prd.stories
        .map(({ span }) => document.rangeOf(span))
        .map(({ start, end }) => ({ startLine: start.line, endLine: end.line - lastLines }))
        .filter(({ startLine, endLine }) => endLine > startLine);
    });
  },
};

function symbolOf(document: PrdDocument, story: Story): DocumentSymbol {
  const { span, headSpan, id, idSpan, title, done, skipped } = story;
  // In an object keyed by ID, the head stands before the story's braces.
  const whole = { start: Math.min(span.start, headSpan.start), end: Math.max(span.end, headSpan.end) };
  return {
    name: shorten(oneLine(idSpan ? `${id}: ${title}` : title), 100) || 'Untitled',
    detail: done ? 'done' : skipped ? 'skipped' : '',
    kind: SymbolKind.Event,
    range: document.rangeOf(whole),
    selectionRange: document.rangeOf(headSpan),
    children: story.criteria.map(({ text, span }) => ({
      name: shorten(oneLine(text), 100) || 'Empty criterion',
      kind: SymbolKind.Boolean,
      range: document.rangeOf(span),
      selectionRange: document.rangeOf(span),
    })),
  };
}
