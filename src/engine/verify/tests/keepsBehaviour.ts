/** Tells a refactoring, for which no test can fail on the old code, from a feature that came without a test. */
import type { Story } from '../../../prd/model';
import { isCall, isImport, isString, chainOf } from '../../../source/nodes';
import type { Node } from '../../../source/parse';
import type { StoryFiles } from '../storyFiles';
import { checksAskedFor } from './checkCriteria';
import type { NewCode } from './newTests';

export const STAYS =
  /\b(?:still|existing|unchanged|unaffected|remains?|keeps?|continues?|as before|regress\w*|no change|same)\b/i;
export const ABOUT_DOCS = /\b(?:readme|changelog|docs?|documentation|documented|docstrings?|jsdoc)\b/i;

const TYPES = /^(?:docs?|chore|refactor\w*|ci|style|tests?|build)$/i;
const REFACTORS = /^\W*(?:refactor|restructure|tidy|deduplicate|upgrade|bump)/i;
// "Move a card" and "Rename a list" are features.
const MAY_REFACTOR =
  /^\W*(?:rename|move|extract|inline|split|reorgani[sz]e|clean ?up|simplify|document|(?:re)?format)\b/i;
const NOTHING_CHANGES =
  /\bbehaviou?r (?:is |stays |remains )?(?:unchanged|the same)|\bno (?:\w+ )?(?:behaviou?r\w* change|change in behaviou?r)|\bwithout changing (?:\w+ )?behaviou?r/i;
const ABOUT_CODE =
  /\bno longer (?:use|import|depend|require|call|list|contain)|\b(?:uses?|calls?|imports?)\b.*\b(?:instead of|rather than|in place of)\b|\bdependenc(?:y|ies)\b|\bpackage\.json\b|\b(?:is|are) (?:not |no longer )?(?:imported|defined|declared|inlined|duplicated)\b|\b(?:lives?|moves?|moved) (?:in|to)\b.*\.\w+\b/i;
const LOGIC =
  /^(?:(?:if|for|for_in|while|throw|raise)_statement|(?:binary|ternary|conditional)_expression|(?:binary|boolean|comparison)_operator|number|integer|float)$/;

export function keepsBehaviour(story: Story, files: StoryFiles, code: NewCode): boolean {
  const criteria = story.criteria.map(({ text }) => text).filter((text) => !checksAskedFor(text));
  const isAboutCode = (text: string): boolean => ABOUT_CODE.test(text) || ABOUT_DOCS.test(text);
  const asksForNothingNew =
    criteria.length > 0 && criteria.every((text) => isAboutCode(text) || STAYS.test(text));
  const mayRefactor = MAY_REFACTOR.test(story.title);
  return (
    TYPES.test(story.type ?? '') ||
    REFACTORS.test(story.title) ||
    [story.title, story.description, ...criteria].some((text) => NOTHING_CHANGES.test(text)) ||
    (asksForNothingNew && (mayRefactor || criteria.some((text) => ABOUT_CODE.test(text)))) ||
    ((asksForNothingNew || mayRefactor) && !addsLogic(files, code))
  );
}

/** Code that is moved, renamed or put into a function has no more conditions, operators, values and calls than before. */
function addsLogic(files: StoryFiles, { paths, names }: NewCode): boolean {
  const amount = (side: 'before' | 'after'): number => {
    const visit = (node: Node): number => {
      if (isImport(node)) return 0;
      const isLogic = isCall(node)
        ? side === 'before' || !names.has(chainOf(node).at(-1) ?? '')
        : LOGIC.test(node.type) || isString(node);
      return node.children.reduce((sum, child) => sum + visit(child), Number(isLogic));
    };
    return paths
      .flatMap((path) => files.syntax(side, path) ?? [])
      .reduce((sum, root) => sum + visit(root), 0);
  };
  return amount('after') > amount('before');
}
