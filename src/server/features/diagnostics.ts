import { type Diagnostic, DiagnosticSeverity } from 'vscode-languageserver/node';
import type { Problem } from '../../prd/lint';
import type { Severity } from '../../prd/model';
import type { PrdDocument } from '../prdDocument';
import type { Feature } from './feature';

const SEVERITIES: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
};

export const diagnostics: Feature = {
  register(connection, documents) {
    const reported = new Set<string>();
    documents.onDidChange((uri) => {
      const document = documents.get(uri);
      if (document) {
        reported.add(uri);
        const all = document.problems.map((problem) => diagnosticOf(document, problem));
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
    message,
    relatedInformation: related && [
      { location: { uri: document.uri, range: document.rangeOf(related.span) }, message: related.message },
    ],
  };
}
