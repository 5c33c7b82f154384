import { join } from 'node:path';
import { type Diagnostic, DiagnosticSeverity } from 'vscode-languageserver/node';
import { URI } from 'vscode-uri';
import type { Problem } from '../../prd/lint';
import type { Severity } from '../../prd/model';
import type { PrdDocument } from '../prdDocument';
import type { Feature } from './feature';

const SEVERITIES: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
};

// VS Code shows no more for one file.
const MOST_SHOWN = 1000;
const RULES_PAGE = URI.file(join(__dirname, '../docs/rules.md')).toString();

export const diagnostics: Feature = {
  register(connection, documents, workspace) {
    const reported = new Set<string>();
    documents.onDidChange((uri) => {
      const document = documents.get(uri);
      if (document) {
        reported.add(uri);
        const all = document.problems
          .filter(({ rule }) => rule !== 'json-syntax' || !workspace.client.marksJsonSyntax)
          .slice(0, MOST_SHOWN)
          .map((problem) => diagnosticOf(document, problem));
        void connection.sendDiagnostics({ uri, version: document.version, diagnostics: all });
      } else if (reported.delete(uri)) {
        void connection.sendDiagnostics({ uri, diagnostics: [] });
      }
    });
  },
};

export function diagnosticOf(document: PrdDocument, problem: Problem): Diagnostic {
  const { span, severity, rule, message, related } = problem;
  return {
    range: document.rangeOf(span),
    severity: SEVERITIES[severity],
    source: 'ralph',
    code: rule,
    codeDescription: { href: `${RULES_PAGE}#${rule}` },
    message,
    relatedInformation: related && [
      { location: { uri: document.uri, range: document.rangeOf(related.span) }, message: related.message },
    ],
  };
}
