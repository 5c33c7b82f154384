import { type CodeLens, CodeLensRefreshRequest } from 'vscode-languageserver/node';
import { commandsFor } from '../../editor/storyCommands';
import { refinementText, storyDetail } from '../../engine/present';
import type { Feature } from './feature';

export const codeLens: Feature = {
  capabilities: { codeLensProvider: {} },
  register(connection, documents, workspace) {
    connection.onCodeLens(({ textDocument }) => {
      const document = documents.get(textDocument.uri);
      // The commands are the extension's. Other editors have none to call.
      if (!document || !workspace.client.hasRalphCommands || !document.isOnDisk) return null;
      if (document.problems.some(({ rule }) => rule === 'json-twin')) return null;
      return document.views().flatMap((view): CodeLens[] => {
        const { start } = document.rangeOf(view.story.span);
        const range = { start, end: start };
        const lenses = commandsFor(view)
          .filter(({ isLens }) => isLens)
          .map(({ title, command }) => ({
            range,
            command: { title, command, arguments: [document.uri, view.story.id] },
          }));
        const state = {
          running: 'Running',
          failed: 'Failed',
          'needs-review': 'Needs review',
          skipped: 'Skipped',
          blocked: `Waits for ${view.waitsFor.slice(0, 5).join(', ').replaceAll('$(', '$ (')}`,
          pending: view.isQueued ? 'Queued' : '',
          done: view.refinement
            ? `Done · ${refinementText(view.refinement)}`
            : view.doneOn
              ? 'Done, not merged yet'
              : storyDetail(view) && `Done · ${storyDetail(view)}`,
        }[view.state];
        if (commandsFor(view).length > lenses.length)
          lenses.push({
            range,
            command: {
              title: 'More…',
              command: 'ralph.storyActions',
              arguments: [document.uri, view.story.id],
            },
          });
        return state ? [{ range, command: { title: state, command: '' } }, ...lenses] : lenses;
      });
    });
    const refresh = (): void => {
      if (workspace.client.hasRalphCommands)
        connection.sendRequest(CodeLensRefreshRequest.type).catch(() => undefined);
    };
    // The editor asks again only after an edit, but a run or a twin changes the lenses too.
    workspace.projects.onDidChange(refresh);
    workspace.onDidChange(refresh);
  },
};
