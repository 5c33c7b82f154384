import { freeIds } from '../prd/ids';
import { insertEdit, nextDraft } from '../prd/write';
import type { PrdFile } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import { assertReadable } from './plan';
import type { Proposal } from './proposal';

export function addStory(project: Project, file: PrdFile, title: string, criteria: string[]): Proposal {
  const { path, prd } = file;
  assertReadable(project, file);
  return {
    path,
    before: prd.text,
    edits: [insertEdit(prd, [{ ...nextDraft(prd, freeIds(prd)(), title), criteria }])],
  };
}
