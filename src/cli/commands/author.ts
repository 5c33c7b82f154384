/** The commands that write PRDs and specs. */
import { existsSync } from 'node:fs';
import { addStory } from '../../authoring/addStory';
import { archivePrd, assertNotRunning } from '../../authoring/archive';
import { planStories } from '../../authoring/plan';
import { writeProposals } from '../../authoring/proposal';
import { withReadOnlyAgent } from '../../authoring/readOnlyAgent';
import { reconcile as reconcileDocument } from '../../authoring/reconcile';
import { type Interviewer, linkSpec, questionBeforeLink, writeSpec } from '../../authoring/spec';
import { splitStory } from '../../authoring/split';
import { RalphError } from '../../base/errors';
import { count } from '../../base/text';
import { RunEnd } from '../../engine/protocol';
import { isPending } from '../../prd/model';
import { findPrds, hasPendingStories } from '../../workspace/discover';
import { readPrd } from '../../workspace/prdFile';
import { projectAt } from '../../workspace/project';
import { sourcesOf, withoutTwins } from '../../workspace/twins';
import { askLine, confirm, hasTerminal } from '../ask';
import { chooseHome, choosePrd, type PrdFlag } from '../choosePrd';
import { chooseStory } from '../chooseStory';
import { EXIT_CODES } from '../exitCodes';
import type { AgentFlags } from '../flags';
import { print, printError, shownPath } from '../output';
import { propose, readOnlyAgentRequest } from '../propose';

const DECLINED = EXIT_CODES.unfinished;

export async function plan(words: string[], flags: AgentFlags): Promise<number> {
  const project = projectAt('.');
  const [first = ''] = words;
  const namesFile = /^\S+\.(?:md|jsonc?|txt)$/i.test(first) || (words.length === 1 && existsSync(first));
  const wish =
    words
      .slice(namesFile ? 1 : 0)
      .join(' ')
      .trim() || undefined;
  const file =
    wish && !namesFile && !flags.prd
      ? undefined
      : await chooseHome(project, namesFile ? first : undefined, flags);
  if (file) assertNotRunning(project, file.path);
  const proposal = await withReadOnlyAgent(readOnlyAgentRequest(project, flags), (agent) =>
    planStories(agent, { file, wish }),
  );
  if (!(await propose([proposal], flags.yes))) return DECLINED;
  print(`"ralph run ${shownPath(proposal.path)}" builds it.`);
  return 0;
}

async function atHome(flags: PrdFlag): Promise<PrdFlag> {
  return flags.prd ? { prd: (await chooseHome(projectAt('.'), undefined, flags)).path } : flags;
}

export async function split(id: string, flags: AgentFlags): Promise<number> {
  const {
    ralph: { project },
    file,
    view,
  } = await chooseStory(id, await atHome(flags));
  assertNotRunning(project, file.path);
  const proposal = await withReadOnlyAgent(readOnlyAgentRequest(project, flags), (agent) =>
    splitStory(agent, file, view.story, view.record?.reason),
  );
  return (await propose([proposal], flags.yes)) ? 0 : DECLINED;
}

export async function add(title: string, flags: PrdFlag & { criterion?: string[] }): Promise<number> {
  const project = projectAt('.');
  const file = await chooseHome(project, undefined, flags);
  assertNotRunning(project, file.path);
  writeProposals([addStory(project, file, title, flags.criterion ?? [])]);
  print(`Added ${readPrd(file.path).stories.at(-1)?.id ?? 'a story'} to ${shownPath(file.path)}.`);
  return 0;
}

async function answerOf(prompt: string): Promise<string> {
  const line = await askLine(prompt);
  if (line === undefined) throw new RunEnd('stopped', 'Cancelled. Nothing was changed.');
  return line;
}

const interview: Interviewer = async ({ text, options }, position) => {
  printError(
    [`\n${text} (${position})`, ...options.map((option, index) => `  ${index + 1}. ${option}`)].join('\n'),
  );
  const line = await answerOf(
    options.length > 0 ? 'A number or your own words; Enter takes the first: ' : 'Your answer: ',
  );
  return options[Number(line) - 1] ?? line;
};

export async function spec(words: string[], flags: AgentFlags & { story?: string }): Promise<number> {
  const project = projectAt('.');
  if (!flags.yes && !hasTerminal())
    throw new RalphError('The agent has questions. Run this in a terminal, or take its defaults with --yes.');
  let linked = flags.story === undefined ? undefined : await chooseStory(flags.story, await atHome(flags));
  const written = await withReadOnlyAgent(readOnlyAgentRequest(project, flags), (agent) =>
    writeSpec(agent, words.join(' '), flags.yes ? () => Promise.resolve('') : interview),
  );
  while (!linked && !flags.yes && (await findPrds(project)).some(hasPendingStories)) {
    const id = await answerOf('To link it from a story, type its ID; else press Enter: ');
    if (!id) break;
    try {
      linked = await chooseStory(id, flags);
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      printError(error.message);
    }
  }
  const question = linked && questionBeforeLink(linked.view.story);
  if (question && !(await confirm(question, flags.yes))) linked = undefined;
  const link = linked ? [linkSpec(project, linked.file, linked.view.story, written)] : [];
  return (await propose([written, ...link], flags.yes)) ? 0 : DECLINED;
}

export async function reconcile(named: string | undefined, flags: AgentFlags): Promise<number> {
  const project = projectAt('.');
  const file = await choosePrd(project, named, flags);
  const proposal = await withReadOnlyAgent(readOnlyAgentRequest(project, flags), (agent) =>
    reconcileDocument(agent, file),
  );
  if (proposal.edits.length > 0) return (await propose([proposal], flags.yes)) ? 0 : DECLINED;
  print(`${shownPath(proposal.path)} is up to date.`);
  return 0;
}

export async function archive(named: string | undefined, flags: AgentFlags): Promise<number> {
  const project = projectAt('.');
  const all = await findPrds(project);
  const finished = withoutTwins(all).filter(
    (file) => file.prd.stories.length > 0 && !hasPendingStories(file),
  );
  // Without a name, the one that is finished is meant, and not the one that has work left.
  const file = await chooseHome(
    project,
    named ?? (finished.length === 1 && !flags.prd ? finished[0]?.path : undefined),
    flags,
  );
  const left = file.prd.stories.filter(isPending).length;
  if (
    left > 0 &&
    !(await confirm(
      `${shownPath(file.path)} has ${count(left, 'story', 'stories')} left. Archive it anyway?`,
      flags.yes,
    ))
  )
    return DECLINED;
  const names = [file, ...sourcesOf(file, all)].map(({ path }) => shownPath(path));
  print(`Moved ${names.join(', ')} and its progress to ${shownPath(archivePrd(project, file, all))}.`);
  return 0;
}
