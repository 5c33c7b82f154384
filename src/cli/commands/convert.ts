import { convertPrds } from '../../authoring/convert';
import { RalphError } from '../../base/errors';
import { count } from '../../base/text';
import { findPrds } from '../../workspace/discover';
import { readPrd } from '../../workspace/prdFile';
import { projectAt } from '../../workspace/project';
import { chooseAmong, namedPrds, type PrdFlag } from '../choosePrd';
import { print, shownPath } from '../output';

export async function convert(paths: string[], flags: PrdFlag & { all?: boolean }): Promise<number> {
  const project = projectAt('.');
  const allPrds = await findPrds(project);
  const markdown = allPrds.filter(({ prd }) => prd.dialect !== 'json');
  const named = namedPrds(project, paths, flags);
  if (flags.all) named.push(...markdown.filter(({ prd }) => prd.stories.length > 0).map(({ path }) => path));
  if (named.length + markdown.length === 0) throw new RalphError('There is no Markdown PRD here. Name one.');
  const chosen = named.length > 0 ? [...new Set(named)] : [(await chooseAmong(markdown)).path];
  const files = chosen.map((path) => ({ path, prd: readPrd(path) }));
  for (const { from, to, archive } of convertPrds(project, files, allPrds)) {
    if (archive) print(`The earlier ${shownPath(to.path)} is kept in ${shownPath(archive)}`);
    print(
      `Converted ${shownPath(from)} to ${shownPath(to.path)}: ${count(to.prd.stories.length, 'story', 'stories')}.`,
    );
  }
  return 0;
}
