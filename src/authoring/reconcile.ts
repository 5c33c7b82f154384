import reconcileTemplate from '../../prompts/reconcile.md';
import { fenced, firstBytes } from '../agents/promptText';
import { RalphError } from '../base/errors';
import { oneLine } from '../base/text';
import { isPending } from '../prd/model';
import { editBetween, lineEnding } from '../prd/text';
import { readDocument, relativePath } from '../workspace/files';
import type { PrdFile } from '../workspace/prdFile';
import { progressPathFor } from '../workspace/progress';
import type { Project } from '../workspace/project';
import { locateSpec } from '../workspace/specs';
import { fillPlaceholders, withPlaceholders } from '../workspace/templates';
import { documentIn } from './answers';
import type { Proposal } from './proposal';
import { askUntilValid, type ReadOnlyAgent } from './readOnlyAgent';

// The agent has to repeat all of it, and Ralph keeps only so much of an answer.
const LONGEST_DOCUMENT = 100_000;

function canReconcile({ prd }: PrdFile): boolean {
  return prd.sourceDesignDoc !== undefined && prd.stories.length > 0 && !prd.stories.some(isPending);
}

function designDocOf(project: Project, file: PrdFile): { path: string; text: string } {
  const name = file.prd.sourceDesignDoc?.value;
  if (!name)
    throw new RalphError(
      `${relativePath(project.root, file.path)} names no design document. Add "sourceDesignDoc" to it.`,
    );
  if (!canReconcile(file))
    throw new RalphError(
      'The PRD has stories left. Finish them first, so that the document describes what was built.',
    );
  const { path, state } = locateSpec(project, file.path, name);
  if (state !== 'found')
    throw new RalphError(
      `${name} ${state === 'missing' ? 'does not exist' : 'is outside the repository'}. Correct "sourceDesignDoc".`,
    );
  const text = readDocument(path) ?? '';
  if (text.length > LONGEST_DOCUMENT)
    throw new RalphError(`${name} is over 100 KB, more than an agent can rewrite whole. Split it.`);
  return { path, text };
}

/** The design document, brought up to date with what was built. */
export async function reconcile(agent: ReadOnlyAgent, file: PrdFile): Promise<Proposal> {
  const { project, prompts } = agent;
  const { path, text } = designDocOf(project, file);
  const stories = file.prd.stories.map(
    ({ id, title, criteria, skipped }) =>
      `- ${id} ${title}${skipped ? ' (skipped)' : ''}: ${criteria.map((each) => each.text).join('; ')}`,
  );
  const prompt = fillPlaceholders(
    withPlaceholders(prompts.get('reconcile') ?? reconcileTemplate, ['DOCUMENT']),
    {
      PRD_PATH: relativePath(project.folder, file.path),
      PROGRESS_PATH: relativePath(project.folder, progressPathFor(file, [file])),
      DOCUMENT_PATH: relativePath(project.folder, path),
      STORIES: firstBytes(stories.map(oneLine).join('\n'), 50_000),
      DOCUMENT: fenced(text),
    },
  );
  const updated = await askUntilValid(agent, { role: 'reconcile', prompt, prdPath: file.path }, (answer) => {
    const result = documentIn(answer);
    const isWhole =
      result.length > text.length / 2 && (answer.includes('---END-DOCUMENT---') || result.startsWith('#'));
    return isWhole
      ? { result, problems: [] }
      : { problems: ['The answer does not hold the whole document.'] };
  });
  const after =
    (text.startsWith('\uFEFF') ? '\uFEFF' : '') +
    updated.replace(/^\uFEFF/, '').replaceAll('\n', lineEnding(text));
  return { path, before: text, edits: after.trim() === text.trim() ? [] : [editBetween(text, after)] };
}
