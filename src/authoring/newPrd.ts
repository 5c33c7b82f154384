/** The top of a planned PRD: the planner's title, branch and shared design, and the user's wish. */
import { oneLine } from '../base/text';
import { type SharedSection, sharedSections } from '../prd/context';
import { plainTextLines } from '../prd/markdown/escape';
import { holdsChecks } from '../prd/markdown/labels';
import type { Format, Prd } from '../prd/model';
import { parsePrd } from '../prd/parse';

const BRANCH = /^(?!.*(?:\.\.|\/\/|\/\.|\.lock\b))\w[\w./-]*\w$/;
const LONGEST_TITLE = 76;

/** A PRD with no stories yet. */
export function newPrdText(format: Format, planned: Prd, wish: string): string {
  const name = oneLine(planned.title ?? wish.trim().split('\n', 1)[0] ?? '').replace(/^[^\p{L}]+/u, '');
  const title =
    name.length > LONGEST_TITLE ? `${name.slice(0, LONGEST_TITLE).replace(/\W+\S*$/, '')}…` : name;
  const branch = BRANCH.exec(planned.branch?.value ?? '')?.[0];
  const design = sharedDesign(planned);
  if (format === 'json') {
    const top = {
      project: title,
      branchName: branch,
      description: oneLine(wish),
      design: design || undefined,
      userStories: [],
    };
    return `${JSON.stringify(top, null, 2)}\n`;
  }
  // The wish stays in the PRD as text, whatever it holds. A document keeps its lines, as a quotation.
  const lines = wish.trim().split(/\r\n?|\n/);
  const opening = [
    `# ${title}`,
    lines.length > 1
      ? lines.map((line) => `> ${line}`.trimEnd()).join('\n')
      : plainTextLines(oneLine(wish)).join(''),
    ...(branch ? [`**Branch:** ${branch}`] : []),
  ];
  const whole = `${[...opening, design].join('\n\n').trim()}\n`;
  const { stories, checks, sourceDesignDoc, findings } = parsePrd(whole, 'markdown');
  const isOnlyText = stories.length + checks.length + findings.length === 0 && !sourceDesignDoc;
  return isOnlyText ? whole : `${opening.join('\n\n')}\n`;
}

/** An agent must not choose the commands that Ralph runs, so a section of checks is left out. */
function sharedDesign(planned: Prd): string {
  const sections = sharedSections(planned).filter(({ name }) => name && !holdsChecks(name));
  const isAroundStories = ({ span }: SharedSection): boolean =>
    planned.stories.some((story) => span.start <= story.span.start && story.span.start < span.end);
  return sections
    .flatMap((section) => {
      const [heading = '', ...lines] = section.text.split('\n');
      const isSetting = (line: string): boolean =>
        /^\W*(?:branch(?: ?name)?|source design doc)\W*:/i.test(line);
      const body = plainTextLines(
        lines
          .filter((line) => !isSetting(line) && !/^SUCCESS$/.test(line))
          .join('\n')
          .replace(/^(\s*[-*] )\[[ xX]\] /gm, '$1'),
      ).join('\n');
      if (body.trim() === '' && isAroundStories(section)) return [];
      // Ralph writes the heading above the stories itself.
      const title = /^\W*(?:user )?stories\W*$/i.test(section.name) ? '## About the stories' : heading;
      return [heading.startsWith('# ') ? '' : title, body].filter(Boolean);
    })
    .join('\n\n');
}
