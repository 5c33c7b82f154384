import type { CompletionItem } from 'vscode-languageserver/node';
import { jsonCompletions } from '../completions/json';
import { markdownCompletions } from '../completions/markdown';
import type { Feature } from './feature';

export const completion: Feature = {
  capabilities: { completionProvider: { triggerCharacters: ['#', '"'] } },
  register(connection, documents) {
    connection.onCompletion(({ textDocument, position }): CompletionItem[] | null => {
      const document = documents.get(textDocument.uri);
      if (!document || document.prd.format === 'yaml') return null;
      const complete = document.prd.dialect === 'json' ? jsonCompletions : markdownCompletions;
      return complete(document, document.offsetAt(position));
    });
  },
};
