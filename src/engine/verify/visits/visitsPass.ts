import { join, posix } from 'node:path';
import { findBrowser } from '../../../app/findBrowser';
import type { Trouble } from '../../../app/job';
import { RalphError } from '../../../base/errors';
import { capitalised, count, oneLine, safeName, shorten } from '../../../base/text';
import { isAboutPage } from '../../../prd/browser';
import { readText, writeBytes } from '../../../workspace/files';
import { hashOf } from '../../../workspace/userState';
import type { KeptVisit } from '../../protocol/values';
import { noticeOnce } from '../../store/journal';
import { failed, type Finding, type Gate, type Objection, type Reviewer, type Submission } from '../gates';
import type { StoryFiles } from '../storyFiles';
import { askAbout } from '../tests/oldTestsHold';
import { isCode, isTestSide } from '../tests/testSide';
import {
  describeFaults,
  faultsOf,
  meansToLook,
  type Replay,
  type Replayed,
  replayVisits,
  START_PAGE,
  type Visit,
} from './replay';

/** Replays the story's visits, and the PRD's earlier ones, on the candidate and on its parent. */
const SHOWS =
  /\.(?:html?|s?css|less|[jt]sx|vue|svelte|astro|ejs|eta|hbs|handlebars|mustache|liquid|twig|pug|njk|erb|haml|slim|j2|jinja2?|marko|mdx|razor|\w+html)$/;
const DRAWS = /\bdocument\.\w|<(?:html|body|div|h1|main)\b/;
// On the old page a visit mostly fails by waiting for what is not there.
const LEAST_PATIENCE_MS = 700;

/** One visit on both sides. */
interface Pair {
  visit: Visit;
  now: Replayed;
  /** Absent where the parent has no app that starts. */
  before?: Replayed;
  /** On the candidate, apart from what the page had already. */
  faults: string[];
}

export function visitsPass(own: readonly Visit[], reviewer: Reviewer): Gate {
  return async (submission) => {
    const { session, place, candidate, log } = submission;
    if (session.settings.proof === 'off' || !findBrowser()) return {};
    const earlier = earlierVisits(submission).filter(({ code }) => !own.some((each) => each.code === code));
    if (own.length === 0 && !changesPage(submission, earlier.length > 0)) return {};
    await place.checkOut(candidate.commit, { log });
    if (typeof meansToLook(session, place.worktree) === 'string') return {};

    const start: Visit = { name: START_PAGE };
    const visits = [start, ...own, ...earlier];
    log.line(
      visits.length > 1
        ? `Replaying ${count(visits.length - 1, 'visit')} in the browser`
        : 'Loading the start page in the browser',
    );
    const now = await replayVisits(session, place.worktree, visits);
    if (!now || now.trouble) return now?.trouble ? withTrouble(submission, now.trouble) : {};
    const pairs = await withOldPages(submission, visits, now.results, own);

    // The start page may not have loaded before the story either.
    const failing = pairs.findLast(
      ({ visit, faults, before }) =>
        faults.length > 0 && (own.includes(visit) || (visit === start && before?.error === undefined)),
    );
    if (failing) return { objection: objectionTo(submission, failing) };
    const kept = pairs.flatMap((pair) => (own.includes(pair.visit) ? keep(submission, pair) : []));
    const broken = pairs.filter(
      ({ visit, faults, before }) =>
        earlier.includes(visit) && faults.length > 0 && before?.error === undefined,
    );
    const findings = broken.map(
      ({ visit, faults }) =>
        `The visit "${visit.name}" of an earlier story passes without this one, and fails with it: ${shorten(oneLine(faults.join(' ')), 300)}`,
    );
    const asked = await askAbout(reviewer, submission, findings);
    const retiredVisits = broken.map(({ visit }) => scriptPath(visit));
    return { ...asked, evidence: { ...asked.evidence, visits: kept, retiredVisits } };
  };
}

function scriptPath({ code = '' }: Visit): string {
  return `visits/${hashOf(code).slice(0, 16)}.visit.mjs`;
}

/** Those of the PRD's stories that have landed, unless a later story has rightly outdated them. */
function earlierVisits({ session: { journal }, paths }: Submission): Visit[] {
  const ends = journal.state.stories
    .all()
    .flatMap((record) => (record.ref.prd === paths.prd && record.landed.length > 0 ? record.attempts : []))
    .flatMap(({ end }) => (end && !end.failure ? end : []));
  const retired = new Set(ends.flatMap(({ retiredVisits = [] }) => retiredVisits));
  const names = new Map(ends.flatMap(({ visits = [] }) => visits).map(({ script, name }) => [script, name]));
  return [...names].flatMap(([script, name]) => {
    const code = retired.has(script) ? undefined : readText(join(journal.dir, script));
    return code === undefined ? [] : { name, code };
  });
}

/** Once a PRD has visits, any code may break one. */
function changesPage({ story, candidate, files }: Submission, hasVisits: boolean): boolean {
  return candidate.changes
    .filter(({ path }) => !isTestSide(path) && !path.endsWith('.md'))
    .some(({ path }) => hasVisits || isAboutPage(story) || drawsPage(files, path));
}

export function drawsPage(files: StoryFiles, path: string): boolean {
  return (
    SHOWS.test(path) ||
    ((isCode(path) || /\.(?:tmpl|tpl)$/.test(path)) && DRAWS.test(files.after(path) ?? ''))
  );
}

async function replayOnParent(
  { session, place, candidate }: Submission,
  visits: readonly Visit[],
): Promise<Replay | undefined> {
  await place.checkOut(candidate.parent);
  return replayVisits(session, place.worktree, visits);
}

/** It is the story's fault only if the app starts without it. */
async function withTrouble(submission: Submission, trouble: Trouble): Promise<Finding> {
  const { kind, message } = trouble;
  const before = kind === 'browser' ? trouble : (await replayOnParent(submission, []))?.trouble;
  if (!before) return { objection: failed(message.split('\n', 1).join(), message) };
  if (kind === 'port-taken' && before.kind === kind) throw new RalphError(message);
  noticeOnce(submission.session, `Ralph cannot look at the page. ${message}`);
  return {};
}

/** The parent is visited only to prove something, or to see whether a fault is new. */
async function withOldPages(
  submission: Submission,
  visits: readonly Visit[],
  results: readonly Replayed[],
  own: readonly Visit[],
): Promise<Pair[]> {
  const pairs = results.map((now, index): Pair => ({
    visit: visits[index] as Visit,
    now,
    faults: faultsOf(now),
  }));
  const proves = ({ visit, now }: Pair): boolean => own.includes(visit) && now.error === undefined;
  const needsParent = (pair: Pair): boolean =>
    proves(pair) || (pair.faults.length > 0 && !own.includes(pair.visit));
  if (!pairs.some((pair) => needsParent(pair) || pair.now.pageErrors.length > 0)) return pairs;
  // The start page comes first in any case, so that no visit waits for the app to warm up.
  const wanted = pairs.filter((pair, index) => index === 0 || needsParent(pair));
  const old = await replayOnParent(
    submission,
    wanted.map((pair) => ({
      ...pair.visit,
      patienceMs: proves(pair) ? LEAST_PATIENCE_MS + pair.now.milliseconds : undefined,
    })),
  );
  return pairs.map((pair) => ({
    ...pair,
    before: old?.results[wanted.indexOf(pair)],
    faults: faultsOf(pair.now, old?.results),
  }));
}

/** Returns its path from the journal's folder. The terminal gives it too. */
function savePicture(
  { session: { journal }, log }: Submission,
  { name, picture }: Replayed,
  side: string,
): string | undefined {
  if (!picture) return undefined;
  const path = posix.join(log.name.replace(/\.log$/, '.pictures'), `${safeName(name)}-${side}.png`);
  writeBytes(join(journal.dir, path), picture);
  log.line(`  ${capitalised(side)}: ${join(journal.dir, path)}`);
  return path;
}

function objectionTo(submission: Submission, { visit, now, faults }: Pair): Objection {
  const reason = `${visit.code === undefined ? 'The start page' : `The visit "${visit.name}"`} fails. ${shorten(oneLine(faults[0] ?? ''), 200)}`;
  return {
    is: 'failed',
    failure: {
      reason,
      detail: describeFaults(now, faults),
      picture: savePicture(submission, now, 'picture'),
    },
  };
}

function keep(submission: Submission, { visit, now, before }: Pair): KeptVisit {
  const { name, code = '' } = visit;
  const script = scriptPath(visit);
  writeBytes(join(submission.session.journal.dir, script), Buffer.from(code));
  const withoutChange = before ? (faultsOf(before, [now]).length > 0 ? 'fails' : undefined) : 'cannot-load';
  submission.log.line(
    withoutChange
      ? `✓ The visit "${name}" passes, and fails without the change`
      : `! The visit "${name}" passes, but does so without the change too`,
  );
  return {
    name,
    script,
    withoutChange,
    widths: now.widths,
    before: before && savePicture(submission, before, 'before'),
    after: savePicture(submission, now, 'after'),
  };
}
