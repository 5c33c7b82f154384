import * as vscode from 'vscode';
import { isPending } from '../../prd/model';
import { withoutTwins } from '../../workspace/twins';
import type { Folders } from '../folders';

/** The facts that package.json's `when` clauses ask for, so that a command shows only where it applies. */
export function publishContextKeys(folders: Folders): vscode.Disposable {
  const published = new Map<string, string>();
  return folders.onChange(() => {
    const { all } = folders;
    const live = all.filter(({ isLive }) => isLive).flatMap(({ run }) => run ?? []);
    const keys = {
      ready: true,
      hasPrds: all.some(({ prds }) => prds.length > 0),
      severalPrds: all.some(({ prds }) => prds.length > 1),
      prdPaths: all.flatMap((folder) => folder.prds.map(({ path }) => folder.uriOf(path).fsPath)),
      hasRun: all.some(({ run }) => run),
      canRun: all.some(({ isLive, prds }) => !isLive && prds.length > 0),
      hasWork: all.some((folder) => withoutTwins(folder.prds).some((file) => folder.hasWork(file))),
      hasDemo: all.some(({ isDemo }) => isDemo),
      reconcilable: all.some(({ prds }) =>
        prds.some(({ prd }) => prd.sourceDesignDoc && !prd.stories.some(isPending)),
      ),
      running: live.length > 0,
      paused: live.some(({ isPaused, held, waiting }) => isPaused || (held ?? waiting) !== undefined),
      needsReview: all.some((folder) =>
        folder.prds.some((file) => folder.storiesOf(file).some(({ state }) => state === 'needs-review')),
      ),
      unmerged: all.some((folder) => !folder.isLive && folder.hasUnmerged),
    };
    for (const [key, value] of Object.entries(keys)) {
      if (published.get(key) === JSON.stringify(value)) continue;
      published.set(key, JSON.stringify(value));
      void vscode.commands.executeCommand('setContext', `ralph.${key}`, value);
    }
  });
}
