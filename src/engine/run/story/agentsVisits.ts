import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findBrowser } from '../../../app/findBrowser';
import { ANSWERED, ASKED, TRY_VISIT_SCRIPT } from '../../../app/tryVisit';
import { messageOf } from '../../../base/errors';
import { safeName, shellWord } from '../../../base/text';
import { namesIn, readWorkingFile, statOf } from '../../../git/workingFiles';
import { asksForLook, isAboutPage } from '../../../prd/browser';
import type { Story } from '../../../prd/model';
import { findOnPath } from '../../../workspace/programs';
import type { WorkingFolder } from '../../session/session';
import type { AgentFolder } from '../../store/agentFolder';
import { notice } from '../../store/journal';
import { describeFaults, faultsOf, meansToLook, replayVisits, type Visit } from '../../verify/visits/replay';
import type { Run } from '../context';

/** The visits in an agent's evidence folder, and its tries of them. */
const SUFFIX = '.visit.mjs';
const MOST_VISITS = 10;
const LARGEST = 100_000;
const POLL_MS = 200;

export function visitsIn({ evidence }: AgentFolder): Visit[] {
  return namesIn(evidence, '')
    .filter((name) => name.endsWith(SUFFIX) && statOf(evidence, name)?.isFile())
    .sort()
    .slice(0, MOST_VISITS)
    .map((name) => ({
      name: safeName(name.slice(0, -SUFFIX.length)),
      code: readWorkingFile(evidence, name, LARGEST)?.toString() ?? '',
    }));
}

/** Whether the agent is to be told of visits. It may have to build the app first. */
export function takesVisits(
  run: Pick<Run, 'project' | 'settings'>,
  story: Story,
  place: WorkingFolder,
): boolean {
  if (run.settings.proof === 'off' || !isAboutPage(story) || !findBrowser()) return false;
  return story.criteria.some(({ text }) => asksForLook(text)) || typeof meansToLook(run, place) !== 'string';
}

/** Lays out the visits so far, and answers the agent's command for as long as `work` lasts. */
export async function withVisitTries<T>(
  run: Run,
  place: WorkingFolder,
  folder: AgentFolder,
  visits: readonly Visit[],
  work: (command: string) => Promise<T>,
): Promise<T> {
  for (const { name, code = '' } of visits) writeFileSync(join(folder.evidence, name + SUFFIX), code);
  const script = join(folder.path, 'try-visit.cjs');
  writeFileSync(script, TRY_VISIT_SCRIPT);
  const ended = new AbortController();
  const signal = AbortSignal.any([run.signal, ended.signal]);
  const serve = async (): Promise<void> => {
    for (; ; await sleep(POLL_MS, undefined, { signal })) {
      if (!existsSync(join(folder.path, ASKED))) continue;
      rmSync(join(folder.path, ASKED), { recursive: true });
      // The agent waits for an answer, whatever happens.
      const answer = await tryVisits(run, place, folder, signal).catch(
        (error: unknown) => `✗ ${messageOf(error)}`,
      );
      replaceFile(join(folder.path, 'answer'), answer);
      renameSync(join(folder.path, 'answer'), join(folder.path, ANSWERED));
    }
  };
  const serving = serve().catch((error: unknown) =>
    signal.aborted ? undefined : notice(run, `A visit could not be tried: ${messageOf(error)}`),
  );
  const node = findOnPath('node') ? 'node' : `ELECTRON_RUN_AS_NODE=1 ${shellWord(process.execPath)}`;
  return work(`${node} ${/^[\w/.:-]+$/.test(script) ? script : shellWord(script)}`).finally(() => {
    ended.abort();
    return serving;
  });
}

/** The agent may have put a link in its place, which must not lead this write elsewhere. */
function replaceFile(path: string, content: string | Buffer): void {
  rmSync(path, { recursive: true, force: true });
  writeFileSync(path, content, { flag: 'wx' });
}

async function tryVisits(
  run: Run,
  place: WorkingFolder,
  folder: AgentFolder,
  signal: AbortSignal,
): Promise<string> {
  const visits = visitsIn(folder);
  if (visits.length === 0)
    return `✗ There is no visit yet. Write one as ${join(folder.evidence, `NAME${SUFFIX}`)}`;
  const replay = await replayVisits(run, place, visits, signal);
  if (!replay)
    return '✗ Ralph finds no way to start the app. It looks for a "dev" or "start" script in package.json, or for .claude/launch.json.';
  const lines = replay.results.map((result) => {
    const faults = faultsOf(result);
    const picture = join(folder.path, `${result.name}.png`);
    if (result.picture) replaceFile(picture, result.picture);
    const verdict =
      faults.length > 0
        ? `✗ ${result.name} fails.\n${describeFaults(result, faults)}`
        : `✓ ${result.name} passes.`;
    return `${verdict}${result.picture ? `\nThe page at its end: ${picture}` : ''}`;
  });
  return [...lines, ...(replay.trouble ? [`✗ ${replay.trouble.message}`] : [])].join('\n\n');
}
