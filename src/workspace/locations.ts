/** Which files are PRDs. Paths here are relative, with forward slashes. */
import { prefixOf } from '../prd/ids';
import { LOOKALIKE_PREFIXES } from '../prd/markdown/labels';
import type { Prd } from '../prd/model';
import { isUnreadable } from '../prd/readable';
import { WORKFLOWS } from '../prd/workflows';

/** What a path says: a PRD, a PRD if it holds stories, another workflow's list, nothing, or never a PRD. */
export type Location = 'usual' | 'named' | 'task-list' | 'elsewhere' | 'excluded';

const USUAL_PLACES = [
  /^prd\.(?:json|md)$/i,
  /^tasks\/prd-[^/]*\.(?:json|md)$/i,
  /^(?:scripts\/ralph|\.omp)\/prd\.json$/i,
  /^\.ralph\/(?:PRD-\d+\/)?prd\.md$/i,
  /^docs\/prds\/(?!readme\.md)[^/]*\.md$/i,
  /^plans\/[^/]*-prd\.md$/i,
  /\.prd\.md$/i,
];

const PRD_NAME = /(?:^|\/)(?:prd[^/]*|[^/]*[-_.]prd)\.(?:jsonc?|md)$/i;
const IN_PRD_FOLDER = /(?:^|\/)prds\/(?!readme\.md)[^/]*\.md$/i;
// Logs quote stories, headings and boxes included.
const LOG_NAME = /(?:^|\/)(?:progress[^/]*|[^/]*[-_.]progress\.\w+|changelog\.md|worklogs\/[^/]*)$/i;
const STORY_WORDS = /user_?stories|"stories"|"passes"|acceptance.?criteria|US-\d/i;

const PRD_WORDS = /acceptance.?criteria|user.?stor|\bPRD\b|depends on:/i;

const LEFT_OUT =
  /^(?:node_modules|\.git|\.?archived?s?|\.?worktrees?|ralph-worktrees|\.venv|venv|__pycache__|\.cache|\.next|\.[\w-]*backups?)$/i;

export function isLeftOutFolder(name: string): boolean {
  return LEFT_OUT.test(name);
}

/** A file in one of these places is a PRD even before it has stories. */
function isUsualPlace(path: string): boolean {
  return USUAL_PLACES.some((place) => place.test(path));
}

/** A file with such a name is a PRD if it holds stories. */
export function isNamedLikePrd(path: string): boolean {
  return (PRD_NAME.test(path) || IN_PRD_FOLDER.test(path)) && !LOG_NAME.test(path);
}

export function locationOf(path: string, isExtraLocation: (path: string) => boolean): Location {
  if (path.split('/').some(isLeftOutFolder)) return 'excluded';
  if (isUsualPlace(path) || isExtraLocation(path)) return 'usual';
  if (LOG_NAME.test(path)) return 'excluded';
  if (isNamedLikePrd(path)) return 'named';
  return WORKFLOWS.some(({ location }) => location.test(path)) ? 'task-list' : 'elsewhere';
}

export const IGNORE_COMMENT = '<!-- ralph: ignore -->';

/** The file says that it is no PRD. Naming it in a command still runs it. */
export function isIgnored({ text }: Prd): boolean {
  return /^\uFEFF?<!-- *ralph: *ignore *-->/im.test(text);
}

export function isPrdAt(location: Location, prd: Prd): boolean {
  if (isIgnored(prd)) return false;
  if (location === 'named') return holdsStories(prd);
  if (location === 'task-list')
    return (
      prd.workflow?.isList?.(prd) ??
      (holdsStories(prd) || (isUnreadable(prd) && /tasks|\[ \]/.test(prd.text)))
    );
  // JSON without a story list is some other tool's config, wherever it stands.
  const couldHoldStories = prd.dialect !== 'json' || prd.json?.list !== undefined;
  return location === 'usual' && (couldHoldStories || holdsStories(prd));
}

export function mentionsStories(text: string): boolean {
  return STORY_WORDS.test(text.slice(0, 100_000));
}

/** It has stories, or plainly should have: a broken PRD is still a PRD. */
export function holdsStories(prd: Prd): boolean {
  if (prd.stories.length > 0 || prd.instead?.isNearMiss) return true;
  return isUnreadable(prd) && mentionsStories(prd.text);
}

/** Whatever its name, a file with these marks is a PRD. A to-do list or a log of stories is not. */
export function isPrdByContent(prd: Prd): boolean {
  return (
    !isIgnored(prd) &&
    prd.stories.some(({ source, idSpan, id, criteria }) => {
      if (source.kind === 'json') return source.fields.flag?.key === 'passes' && criteria.length > 0;
      if (source.kind === 'task' || !idSpan) return false;
      const isBoxed = source.box?.value.startsWith('[') === true && source.box.span.end <= idSpan.start;
      // A training plan has weeks with boxes too, such as "[x] W1".
      const isStoryId =
        /^(?:US-?|[a-z]{3,}-)\d+$/i.test(id) || (/^[a-z]+-?\d+$/i.test(id) && PRD_WORDS.test(prd.text));
      return (
        (isBoxed && isStoryId && !LOOKALIKE_PREFIXES.has(prefixOf(id))) ||
        (/^US-\d+$/i.test(id) && criteria.some((criterion) => criterion.box))
      );
    })
  );
}
