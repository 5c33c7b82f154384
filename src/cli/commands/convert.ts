import {
  planConversions,
  questionBefore,
  SIDES,
  settleConflicts,
  writeConversion,
  type Side,
} from '../../authoring/convert';
import { RalphError } from '../../base/errors';
import { findPrds } from '../../workspace/discover';
import { readPrd } from '../../workspace/prdFile';
import { projectAt } from '../../workspace/project';
import { askChoice, confirm, hasTerminal } from '../ask';
import { chooseAmong, namedPrds, type PrdFlag } from '../choosePrd';
import { EXIT_CODES } from '../exitCodes';
import { print, printError } from '../output';

export async function convert(
  paths: string[],
  flags: PrdFlag & { all?: boolean; yes?: boolean },
): Promise<number> {
  const project = projectAt('.');
  const allPrds = await findPrds(project);
  const markdown = allPrds.filter(({ prd }) => prd.format === 'markdown');
  const named = namedPrds(project, paths, flags);
  if (flags.all) named.push(...markdown.filter(({ prd }) => prd.stories.length > 0).map(({ path }) => path));
  if (named.length + markdown.length === 0) throw new RalphError('There is no Markdown PRD here. Name one.');
  const chosen = named.length > 0 ? [...new Set(named)] : [(await chooseAmong(markdown)).path];
  const files = chosen.map((path) => ({ path, prd: readPrd(path) }));
  const conversions = planConversions(project, files, allPrds);
  for (const question of conversions.flatMap((each) => questionBefore(project, each) ?? []))
    // A script is not asked. The archive has what is replaced.
    if (hasTerminal() && !(await confirm(question, flags.yes))) return EXIT_CODES.unfinished;
  for (const conversion of conversions) {
    const settled = hasTerminal() && !flags.yes ? await settleConflicts(conversion, askSide) : conversion;
    for (const line of writeConversion(project, settled, allPrds)) print(line);
  }
  return 0;
}

async function askSide(message: string): Promise<Side | undefined> {
  printError(message);
  return (await askChoice(SIDES))?.side;
}
