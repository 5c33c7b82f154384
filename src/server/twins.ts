import { existsSync } from 'node:fs';
import type { Prd } from '../prd/model';
import { findPrds } from '../workspace/discover';
import type { PrdFile } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import { twinNameOf } from '../workspace/twins';

/** Each project's PRDs, found in the background, so that no keystroke waits for the search. */
export class Twins {
  private readonly byFolder = new Map<string, PrdFile[]>();

  constructor(private readonly onFound: () => void) {}

  nameFor(project: Project, path: string, prd: Prd): string | undefined {
    if (prd.dialect === 'json') return undefined;
    if (!this.byFolder.has(project.folder)) void this.search(project);
    // Not every editor reports a deleted file.
    const files = this.byFolder.get(project.folder)?.filter((file) => existsSync(file.path));
    return twinNameOf(project, { path, prd }, files ?? []);
  }

  clear(): void {
    this.byFolder.clear();
  }

  private async search(project: Project): Promise<void> {
    // If the cache is cleared meanwhile, what this search finds goes with it.
    const files: PrdFile[] = [];
    this.byFolder.set(project.folder, files);
    const found = await findPrds(project);
    files.push(...found.filter(({ prd }) => prd.dialect === 'json'));
    if (files.length > 0) this.onFound();
  }
}
