/** Finds the boxes outside story headings: the stories of a task list. */
import type { Box } from '../model';
import { type Section, sectionName } from './headings';
import { holdsChecks, holdsNoTasks } from './labels';
import type { Line } from './lines';
import { type Caption, readCaption, readItem, readLabel } from './syntax';

export interface Task {
  line: Line;
  box: Box;
  caption: Caption;
  body: Line[];
  /** It stands under a heading such as Success Criteria. */
  isExcluded: boolean;
  /** The heading above it. */
  section?: Section;
}

/** A box that is indented under another belongs to it, unless `standsAlone` says otherwise. */
export function findTasks(
  lines: Line[],
  sections: Section[],
  isInStory: (index: number) => boolean,
  standsAlone?: (task: Pick<Task, 'line' | 'caption'>) => boolean,
): Task[] {
  const sectionAt = new Map(sections.map((section) => [section.index, section]));
  const tasks: Task[] = [];
  let open: { task: Task; indent: number } | undefined;
  let heading: Section | undefined;
  let isSectionExcluded = false;
  let isLabelExcluded = false;

  lines.forEach((line, index) => {
    const section = sectionAt.get(index);
    if (section) {
      open = undefined;
      heading = section;
      isSectionExcluded = isExcluded(section);
      isLabelExcluded = false;
    }
    if (section ?? isInStory(index)) return;
    const item = line.kind === 'text' || line.kind === 'indented' ? readItem(line) : undefined;
    const indent = item?.indent ?? line.text.search(/\S/);
    const isAlone = item?.box && standsAlone?.({ line, caption: readCaption(line, item.textStart) });
    if (open && !isAlone && (indent < 0 || indent > open.indent + (item?.box ? 1 : 0))) {
      open.task.body.push(line);
    } else if (item?.box && (line.kind === 'text' || tasks.length === 0 || !open || isAlone)) {
      const caption = readCaption(line, item.textStart);
      const task = {
        line,
        box: item.box,
        caption,
        body: [],
        section: heading,
        isExcluded: isSectionExcluded || isLabelExcluded,
      };
      // An emoji also leads plain lists of features, so it makes a task only with an ID.
      if (!item.box.value.startsWith('[') && !caption.id) return;
      tasks.push(task);
      open = { task, indent };
    } else {
      open = undefined;
      const label = line.kind === 'text' && !item ? readLabel(line, line.start) : undefined;
      if (label?.value.value === '') isLabelExcluded = holdsNoTasks(label.name);
    }
  });
  return tasks;
}

function isExcluded(section: Section): boolean {
  // The document's title may well mention criteria or goals.
  const name = section.level === 1 && !section.parent && section.index < 5 ? '' : sectionName(section);
  const isAboutIt = name.length < 40 && !/^\W*(?:phase|step|milestone|sprint)\b/i.test(name);
  return (
    (isAboutIt && (holdsNoTasks(name) || holdsChecks(name))) ||
    (!!section.parent && isExcluded(section.parent))
  );
}
