import { type CodeAction, CodeActionKind, type Range, type WorkspaceEdit } from 'vscode-languageserver/node';
import { URI } from 'vscode-uri';
import { fixAll } from '../../prd/lint';
import type { Fix } from '../../prd/model';
import { editBetween, touches } from '../../prd/text';
import type { PrdDocument } from '../prdDocument';
import { diagnosticOf } from './diagnostics';
import type { Feature } from './feature';

const FIX_ALL = `${CodeActionKind.SourceFixAll}.ralph`;

export const codeActions: Feature = {
  capabilities: { codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix, FIX_ALL] } },
  register(connection, documents, workspace) {
    connection.onCodeAction(({ textDocument, range, context }) => {
      const document = documents.get(textDocument.uri);
      if (!document) return [];
      // Editors ask on every cursor move, and Fix All parses again, so it waits to be asked for by kind.
      const kinds = context.only ?? [CodeActionKind.QuickFix];
      const isWanted = (kind: string): boolean => kinds.some((wanted) => `${kind}.`.startsWith(`${wanted}.`));
      return [
        ...(isWanted(CodeActionKind.QuickFix) ? quickFixes(document, range) : []),
        ...(isWanted(CodeActionKind.QuickFix) && workspace.client.hasRalphCommands
          ? splitActions(document, range)
          : []),
        ...(isWanted(FIX_ALL) ? fixAllActions(document) : []),
      ];
    });
  },
};

function quickFixes(document: PrdDocument, range: Range): CodeAction[] {
  const selection = document.spanOf(range);
  // Several problems may share one fix.
  const actions = new Map<Fix, CodeAction>();
  for (const problem of document.problems) {
    const { fix, span } = problem;
    if (!fix || !touches(span, selection)) continue;
    const action = actions.get(fix) ?? {
      title: fix.title,
      kind: CodeActionKind.QuickFix,
      isPreferred: fix.isSafe,
      diagnostics: [],
      edit: editOf(document, fix),
    };
    action.diagnostics?.push(diagnosticOf(document, problem));
    actions.set(fix, action);
  }
  return [...actions.values()];
}

/** A split needs an agent, so the extension carries it out. */
function splitActions(document: PrdDocument, range: Range): CodeAction[] {
  const selection = document.spanOf(range);
  return document.problems
    .filter(({ rule, span }) => rule === 'story-too-large' && touches(span, selection))
    .map((problem) => {
      const id = document.prd.stories.find(({ headSpan }) => headSpan === problem.span)?.id;
      const command = { title: 'Split Story', command: 'ralph.splitStory', arguments: [document.uri, id] };
      return {
        title: command.title,
        kind: CodeActionKind.QuickFix,
        diagnostics: [diagnosticOf(document, problem)],
        command,
      };
    });
}

function editOf(document: PrdDocument, { edits, createsFile }: Fix): WorkspaceEdit {
  const path = createsFile && document.locate(createsFile)?.path;
  if (!path) return document.workspaceEditOf(edits);
  return {
    documentChanges: [{ kind: 'create', uri: URI.file(path).toString(), options: { ignoreIfExists: true } }],
  };
}

function fixAllActions(document: PrdDocument): CodeAction[] {
  const { prd, lintOptions } = document;
  const fixed = fixAll(prd, lintOptions);
  if (fixed === prd.text) return [];
  const edit = document.workspaceEditOf([editBetween(prd.text, fixed)]);
  return [{ title: 'Apply every safe Ralph fix', kind: FIX_ALL, edit }];
}
