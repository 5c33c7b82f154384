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
    return twinNameOf(project, { path, prd }, this.byFolder.get(project.folder) ?? []);
  }

  clear(): void {
    this.byFolder.clear();
  }

  private async search(project: Project): Promise<void> {
    this.byFolder.set(project.folder, []);
    const files = (await findPrds(project).catch(() => [])).filter(({ prd }) => prd.dialect === 'json');
    this.byFolder.set(project.folder, files);
    if (files.length > 0) this.onFound();
  }
}
