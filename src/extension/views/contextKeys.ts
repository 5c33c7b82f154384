import * as vscode from 'vscode';
import { STORY_COMMANDS } from '../../editor/storyCommands';
import type { StoryAction } from '../../engine/present';
import { actionsFor } from '../../engine/present';
import { isPending } from '../../prd/model';
import { withoutTwins } from '../../workspace/twins';
import type { Folders } from '../folders';

/** The facts that package.json's `when` clauses ask for, so that a command shows only where it applies. */
export function publishContextKeys(folders: Folders): vscode.Disposable {
  const published = new Map<string, string>();
  return folders.onChange(() => {
    const { all } = folders;
    const live = all.filter(({ isLive }) => isLive).flatMap(({ run }) => run ?? []);
    const views = all.flatMap((folder) => withoutTwins(folder.prds).map((file) => folder.viewOf(file)));
    const actions = new Set(views.flatMap(({ stories }) => stories.flatMap(actionsFor)));
    const keys = {
      ...Object.fromEntries(
        Object.keys(STORY_COMMANDS).map((action) => [`can.${action}`, actions.has(action as StoryAction)]),
      ),
      hasBuilt: views.some(({ done, record }) => done > 0 && record?.branch),
      hasMarkdown: all.some(({ prds }) => prds.some(({ prd }) => prd.format === 'markdown' && !prd.workflow)),
      isResumable: all.some(
        ({ engine: { state } }) => state.lastBuild && state.lastBuild.end?.outcome !== 'complete',
      ),
      severalUnmerged: views.filter(({ unmergedOn }) => unmergedOn).length > 1,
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
      unmerged: all.some((folder) => !folder.isLive && folder.hasUnmerged),
    };
    for (const [key, value] of Object.entries(keys)) {
      if (published.get(key) === JSON.stringify(value)) continue;
      published.set(key, JSON.stringify(value));
      void vscode.commands.executeCommand('setContext', `ralph.${key}`, value);
    }
  });
}
