import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { type App, findApp } from '../../../app/findApp';
import { findBrowser } from '../../../app/findBrowser';
import { jobResultSchema, type Trouble, type VisitJob, type VisitResult } from '../../../app/job';
import { tryParseJson } from '../../../base/json';
import { Mutex } from '../../../base/mutex';
import { readWorkingFile } from '../../../git/workingFiles';
import { readText, realPath } from '../../../workspace/files';
import { type RepoSession, runLogged, type WorkingFolder } from '../../session/session';
import type { Journal } from '../../store/journal';
import { NO_LOG } from '../../store/transcript';
import { relocateWords } from '../../worktrees/relocate';

/** Starts the app in a worktree and replays visits there, confined as a check is. */
export const START_PAGE = 'start page';
const PATIENCE_MS = 8000;
const TIMEOUT_SECONDS = 60;

/** A short script that an agent has written. */
export interface Visit {
  name: string;
  /** Absent for a mere look at the start page. */
  code?: string;
  patienceMs?: number;
}

export interface Replayed extends VisitResult {
  picture?: Buffer;
}

export interface Replay {
  /** In the order of the visits. */
  results: Replayed[];
  trouble?: Trouble;
}

/** What Ralph needs to look at a page, or why it cannot. */
export function meansToLook(
  { settings, project }: Pick<RepoSession, 'settings' | 'project'>,
  place: WorkingFolder,
): { app: App; browser: string } | string {
  const [app, browser] = [findApp(settings, project, place), findBrowser()];
  if (!browser) return 'Ralph finds no Chrome, Edge or Chromium. Install one, or name it in CHROME_PATH';
  return app
    ? { app, browser }
    : 'Ralph finds no way to start the app. Name its command under "app" in the config';
}

// An app with a port of its own can run only once.
const turns = new WeakMap<Journal, Mutex>();

/** Undefined where there is no app or no browser. */
export async function replayVisits(
  session: RepoSession,
  place: WorkingFolder,
  visits: readonly Visit[],
  signal = session.signal,
): Promise<Replay | undefined> {
  const means = meansToLook(session, place);
  if (typeof means === 'string') return undefined;
  const scratch = realPath(mkdtempSync(join(tmpdir(), 'ralph-visit-')));
  const timeoutSeconds = Math.min(TIMEOUT_SECONDS, session.settings.checkTimeoutSeconds);
  const job: VisitJob = {
    browser: means.browser,
    app: {
      ...means.app,
      start: relocateWords(means.app.start, { from: session.project.root, to: place.root }),
    },
    cwd: resolve(place.folder, means.app.cwd ?? '.'),
    timeoutSeconds,
    results: join(scratch, 'results.json'),
    visits: visits.map(({ name, code, patienceMs = PATIENCE_MS }, index) => {
      const script = code === undefined ? undefined : join(scratch, `${index}.visit.mjs`);
      if (script) writeFileSync(script, code ?? '');
      return { name, script, patienceMs, picture: join(scratch, `${index}.png`) };
    }),
  };
  writeFileSync(join(scratch, 'job.json'), JSON.stringify(job));
  const turn = turns.get(session.journal) ?? new Mutex();
  turns.set(session.journal, turn);
  try {
    const { excerpt } = await turn.run(() =>
      runLogged(session, NO_LOG, {
        command: [process.execPath, join(__dirname, 'visits.js'), join(scratch, 'job.json')],
        cwd: place.folder,
        // Some dev servers end at once under CI.
        env: { ...place.env, CI: undefined, ELECTRON_RUN_AS_NODE: '1', TMPDIR: scratch },
        grants: { role: 'check', write: [scratch] },
        timeoutSeconds: (3 * visits.length + 2) * timeoutSeconds,
        signal,
      }),
    );
    const found = jobResultSchema.safeParse(tryParseJson(readText(job.results) ?? '')).data;
    if (!found)
      return {
        results: [],
        trouble: { kind: 'browser', message: `The visit ended without a result.\n${excerpt}`.trim() },
      };
    const results = found.visits.map((result, index) => ({
      ...result,
      picture: readWorkingFile(scratch, `${index}.png`),
    }));
    return {
      results,
      trouble: found.trouble,
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** What is wrong on the page, apart from what was wrong in these earlier visits too. */
export function faultsOf({ error, pageErrors }: VisitResult, earlier: readonly VisitResult[] = []): string[] {
  const kindOf = (text: string): string => text.replace(/\d+/g, '0');
  const known = new Set(earlier.flatMap((each) => each.pageErrors).map(kindOf));
  return [...pageErrors.filter((each) => !known.has(kindOf(each))), ...(error === undefined ? [] : [error])];
}

export function describeFaults(result: VisitResult, faults: readonly string[]): string {
  const lines = result.console.length > 0 ? ['', "The browser's console:", ...result.console] : [];
  return [...faults, ...lines].join('\n');
}
