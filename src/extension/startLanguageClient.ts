import * as vscode from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import { messageOf } from '../base/errors';
import type { OpenProblems } from './openProblems';
import { plainMessage } from './plain';
import { prdLocations } from './settings';

export async function startLanguageClient(
  serverPath: string,
  languages: readonly string[],
  problems: OpenProblems,
): Promise<LanguageClient> {
  const client = new LanguageClient(
    'ralph',
    'Ralph',
    { module: serverPath, transport: TransportKind.ipc },
    {
      documentSelector: languages.flatMap((language) =>
        ['file', 'untitled'].map((scheme) => ({ language, scheme })),
      ),
      initializationOptions: {
        prdLocations: prdLocations(),
        hasRalphCommands: true,
        marksJsonSyntax: vscode.workspace.getConfiguration('json').get('validate.enable'),
      },
      middleware: {
        // After an error VS Code asks the next provider, and Markdown's own would rename the whole heading.
        provideRenameEdits: (document, position, name, token, next) =>
          Promise.resolve(next(document, position, name, token)).catch((error: unknown) => {
            void vscode.window.showErrorMessage(plainMessage(messageOf(error)));
            return new vscode.WorkspaceEdit();
          }),
        handleDiagnostics: (uri, diagnostics, next) =>
          problems.take(uri, diagnostics.map(linkToPreview), next),
      },
    },
  );
  await client.start();
  return client;
}

/** A link to the file itself would open the rules as source text, at their top. */
function linkToPreview(diagnostic: vscode.Diagnostic): vscode.Diagnostic {
  const { code } = diagnostic;
  if (typeof code === 'object') {
    code.target = vscode.Uri.from({
      scheme: 'command',
      path: 'ralph.openDocs',
      query: JSON.stringify([`docs/rules.md#${code.value}`]),
    });
  }
  return diagnostic;
}
