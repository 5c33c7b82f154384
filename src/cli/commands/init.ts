import { initProject } from '../../workspace/init';
import { projectAt } from '../../workspace/project';
import { print, shownPath } from '../output';

export function init(): number {
  const files = initProject(projectAt('.'));
  for (const { path, isNew } of files)
    print(isNew ? `Created ${shownPath(path)}` : `Kept ${shownPath(path)}, which exists already`);
  print('Write your stories in the PRD. Then "ralph check" looks it over, and "ralph run" builds it.');
  return 0;
}
