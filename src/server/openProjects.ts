import { Emitter } from 'vscode-languageserver/node';
import { openProject, type RalphProject } from '../engine';
import type { Project } from '../workspace/project';

const POLL_MS = 500;

/** The projects behind the open PRDs, followed so that a story's state stays current during a run. */
export class OpenProjects {
  private readonly byRoot = new Map<string, { ralph: RalphProject; wasLive: boolean }>();
  private readonly changes = new Emitter<void>();
  readonly onDidChange = this.changes.event;
  private hasNews = false;

  constructor() {
    setInterval(() => this.poll(), POLL_MS).unref();
  }

  of({ root }: Project): RalphProject {
    const known = this.byRoot.get(root);
    if (known) return known.ralph;
    const ralph = openProject(root);
    ralph.watch((event) => (this.hasNews ||= 'story' in event));
    this.byRoot.set(root, { ralph, wasLive: false });
    return ralph;
  }

  private poll(): void {
    for (const entry of this.byRoot.values()) {
      const { wasLive } = entry;
      entry.wasLive = entry.ralph.isLive;
      this.hasNews ||= wasLive !== entry.wasLive;
    }
    if (this.hasNews) this.changes.fire();
    this.hasNews = false;
  }
}
