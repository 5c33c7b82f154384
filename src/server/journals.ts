import { Emitter } from 'vscode-languageserver/node';
import { Journal } from '../engine/store/journal';
import { isLive } from '../engine/store/lock';
import type { Project } from '../workspace/project';

const POLL_MS = 500;

/** The journals behind the open PRDs, followed so that a story's state stays current during a run. */
export class Journals {
  private readonly byRoot = new Map<string, { project: Project; journal?: Journal; wasLive: boolean }>();
  private readonly changes = new Emitter<void>();
  readonly onDidChange = this.changes.event;
  private hasNews = false;

  constructor() {
    setInterval(() => this.poll(), POLL_MS).unref();
  }

  of(project: Project): Journal | undefined {
    const entry = this.byRoot.get(project.root) ?? { project, wasLive: false };
    this.byRoot.set(project.root, entry);
    if (!entry.journal) {
      entry.journal = Journal.of(project);
      entry.journal?.listen((event) => (this.hasNews ||= 'story' in event));
    }
    return entry.journal;
  }

  private poll(): void {
    for (const entry of this.byRoot.values()) {
      const wasLive = entry.wasLive;
      entry.wasLive = isLive(this.of(entry.project));
      this.hasNews ||= wasLive !== entry.wasLive;
    }
    if (this.hasNews) this.changes.fire();
    this.hasNews = false;
  }
}
