/** The commands that show what a run has done. */
import { StringDecoder } from 'node:string_decoder';
import { RalphError } from '../../base/errors';
import { openProject } from '../../engine';
import { namedPrds, type PrdFlag } from '../choosePrd';
import { chooseStory, readGitForAll } from '../chooseStory';
import { type AgentFlags, overridesOf } from '../flags';
import { print, write } from '../output';

export async function log(id: string | undefined, flags: PrdFlag): Promise<number> {
  const ralph = openProject('.');
  const all = ralph.state.stories
    .all()
    .flatMap(({ attempts }) => attempts)
    .sort((a, b) => a.start.time.localeCompare(b.start.time));
  const attempts =
    id === undefined
      ? all.filter(({ run }) => run === all.at(-1)?.run)
      : ((await chooseStory(id, flags)).view.record?.attempts ?? []);
  if (attempts.length === 0)
    throw new RalphError(`No agent has worked ${id === undefined ? 'here' : `on ${id}`} yet.`);
  for (const attempt of attempts) print(await ralph.transcriptOf(attempt));
  return 0;
}

export async function diff(id: string, flags: PrdFlag): Promise<number> {
  const { ralph, view } = await chooseStory(id, flags);
  const decoder = new StringDecoder();
  // In a pipe it may go to `git apply`, so there every byte stays.
  await ralph.streamPatch(view.ref, (bytes) =>
    process.stdout.isTTY ? write(decoder.write(bytes)) : process.stdout.write(bytes),
  );
  return 0;
}

export async function prompt(id: string, flags: AgentFlags): Promise<number> {
  const { ralph, view } = await chooseStory(id, flags);
  write(await ralph.promptFor(view.ref, overridesOf(flags)));
  return 0;
}

export async function report(
  named: string | undefined,
  flags: PrdFlag & { run?: string | true },
): Promise<number> {
  const ralph = openProject('.');
  await readGitForAll(ralph);
  if (flags.run) write(await ralph.reportOfRun(flags.run === true ? undefined : flags.run));
  else write(await ralph.report(namedPrds(ralph.project, [named], flags)[0]));
  return 0;
}
