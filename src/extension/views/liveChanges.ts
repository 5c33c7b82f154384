/** The files that each running story has changed so far. They are in a worktree, which no watcher of this window sees. */
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { LiveWork } from '../../engine/protocol';
import type { StoryTarget } from '../commands/targets';
import type { Folder } from '../folder';
import { revisionUri } from '../virtualDocuments';

const POLL_MS = 1000;

export class LiveChanges implements vscode.Disposable {
  private readonly known = new Map<string, LiveWork | undefined>();
  private readonly timer = setInterval(() => void this.poll(), POLL_MS);
  private isPolling = false;

  constructor(
    /** The running stories that somebody can see. */
    private readonly stories: () => StoryTarget[],
    private readonly onChange: (story: StoryTarget) => void,
  ) {}

  of(story: StoryTarget): LiveWork | undefined {
    return this.known.get(keyOf(story));
  }

  dispose(): void {
    clearInterval(this.timer);
  }

  private async poll(): Promise<void> {
    if (this.isPolling || !vscode.workspace.isTrusted) return;
    this.isPolling = true;
    const stories = this.stories();
    for (const key of this.known.keys())
      if (!stories.some((story) => keyOf(story) === key)) this.known.delete(key);
    for (const story of stories) {
      // The worktree may be reset at any moment, and the next poll tries again.
      const work = await story.folder.engine.liveWork(story.view.ref).catch(() => this.of(story));
      if (JSON.stringify(work) === JSON.stringify(this.of(story))) continue;
      this.known.set(keyOf(story), work);
      this.onChange(story);
    }
    this.isPolling = false;
  }
}

function keyOf({ file, view }: StoryTarget): string {
  return `${file.path} ${view.ref.key}`;
}

/** The two sides of a changed file. The newer is the file itself, so that its diff follows the agent. */
export function sidesOf(
  { project }: Folder,
  { root, parent }: LiveWork,
  { path, kind }: LiveWork['changes'][number],
): [vscode.Uri | undefined, vscode.Uri | undefined] {
  return [
    kind === 'added' ? undefined : revisionUri(project.root, parent, path),
    kind === 'deleted' ? undefined : vscode.Uri.file(join(root, path)),
  ];
}
