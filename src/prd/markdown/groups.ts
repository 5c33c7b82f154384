/** Finds the phase or group that each story stands in. */
import type { Story } from '../model';
import type { Section } from './headings';
import { sectionName } from './headings';

const NAMES_A_PHASE = /^\W*(?:phase|epic|milestone|sprint|stage|chunk|group|part|\d)/i;
const NAMES_THE_LIST = /^\W*(?:\w+ )?(?:stories|tasks|backlog|steps|plan|checklist)\W*$/i;

export function nameGroups(stories: readonly Story[], sections: readonly Section[]): void {
  const starts = new Set(stories.map(({ span }) => span.start));
  const hasOneTitle = sections.filter(({ level }) => level === 1).length === 1;
  const groupOf = (section: Section | undefined): string | undefined => {
    const names: string[] = [];
    for (let above = section; above; above = above.parent)
      if (!starts.has(above.line.start) && !(hasOneTitle && above.level === 1))
        names.unshift(sectionName(above));
    return names.find((name) => NAMES_A_PHASE.test(name)) ?? names.find((name) => !NAMES_THE_LIST.test(name));
  };

  let next = 0;
  for (const story of stories) {
    while ((sections[next]?.line.start ?? Infinity) <= story.span.start) next++;
    story.section = groupOf(sections[next - 1]);
  }
}
