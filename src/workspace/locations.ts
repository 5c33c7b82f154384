/** Which files are PRDs. Paths here are relative, with forward slashes. */
import type { Prd } from '../prd/model';

const USUAL_PLACES =
  /^(?:prd\.(?:json|md)|tasks\/prd-[^/]*\.(?:json|md)|scripts\/ralph\/prd\.json|\.omp\/prd\.json|\.ralph\/(?:PRD-\d+\/)?prd\.md|docs\/prds\/[^/]*\.md|plans\/[^/]*-prd\.md|(?:.*\/)?[^/]*\.prd\.md)$/i;

const LEFT_OUT =
  /^(?:node_modules|\.git|\.?archived?s?|\.?worktrees?|\.venv|venv|__pycache__|\.cache|\.next|\.[\w-]*backups?)$/i;

export function isLeftOutFolder(name: string): boolean {
  return LEFT_OUT.test(name);
}

/** A file in one of these places is a PRD even before it has stories. */
export function isUsualPlace(path: string): boolean {
  return USUAL_PLACES.test(path);
}

/** A file with such a name is a PRD if it holds stories. */
export function isNamedLikePrd(path: string): boolean {
  return (
    /(?:^|\/)(?:prd[^/]*|[^/]*[-_.]prd)\.(?:json|md)$|(?:^|\/)prds\/[^/]*\.md$/i.test(path) &&
    !/progress[^/]*$/i.test(path)
  );
}

/** It has stories, or plainly should have: a broken PRD is still a PRD. */
export function holdsStories(prd: Prd): boolean {
  if (prd.stories.length > 0 || prd.instead?.isNearMiss) return true;
  const isBroken = prd.findings.some(({ rule }) =>
    /^(?:json-syntax|too-large|unclosed-block|merge-conflict)$/.test(rule),
  );
  return (
    isBroken &&
    /user_?stories|"stories"|"passes"|acceptance.?criteria|US-\d/i.test(prd.text.slice(0, 100_000))
  );
}

/** Whatever its name, a file with these marks is a PRD. A to-do list or a log of stories is not. */
export function isPrdByContent(prd: Prd): boolean {
  return prd.stories.some(({ source, idSpan, id, criteria }) => {
    if (source.kind === 'json') return source.fields.flag?.key === 'passes' && criteria.length > 0;
    if (source.kind === 'task' || !idSpan) return false;
    const isBoxed = source.box?.value.startsWith('[') === true && source.box.span.end <= idSpan.start;
    return (
      (isBoxed && /^[a-z]+-?\d+$/i.test(id)) ||
      (/^US-\d+$/i.test(id) && criteria.some((criterion) => criterion.box))
    );
  });
}
