import { join } from 'node:path';
import { asksForLook, asksOnlyForLook, widthsAskedFor } from '../../../prd/browser';
import { bareWord } from '../../../prd/vocabulary';
import { countVisitAssertions } from '../../../source/assertions';
import { loadGrammarFor, parseSource } from '../../../source/parse';
import { readText } from '../../../workspace/files';
import type { Gap, KeptVisit, PassedTest } from '../../protocol/values';
import type { Submission } from '../gates';
import type { Shown } from '../tests/criteria';

/** What the story's visits show, and which criteria still want a look. */
export interface Seen extends Pick<Shown, 'criterionTests' | 'gaps'> {
  provenBy: PassedTest[];
  /** The criteria that are settled here, one way or the other. */
  settled: Set<string>;
}

/** `isLookedAt` says whether the test that the agent names for a criterion drives a browser itself. */
export async function showByVisits(
  { session, story, verdict, evidence }: Submission,
  isLookedAt: (claims: readonly string[]) => Promise<boolean>,
): Promise<Seen> {
  const { visits = [], pictures = [] } = evidence;
  if (visits.length > 0) await loadGrammarFor('.mjs');
  const left = new Map(
    visits.map((visit) => [
      visit,
      countVisitAssertions(parseSource('.mjs', readText(join(session.journal.dir, visit.script)))),
    ]),
  );
  const asTest = ({ name, withoutChange }: KeptVisit): PassedTest => ({ name, withoutChange, isVisit: true });
  const seen: Seen = {
    provenBy: visits.filter((visit) => visit.withoutChange && left.get(visit)).map(asTest),
    criterionTests: [],
    gaps: [],
    settled: new Set(),
  };
  for (const [index, { text: criterion }] of story.criteria.entries()) {
    const claims = verdict.tests.get(index + 1) ?? [];
    const names = claims.map((claim) =>
      bareWord(claim.replace(/^\W*(?:the )?visit\b|\.visit\b.*|\(visit\)/gi, '').replace(/.*\//, '')),
    );
    const named = visits.filter(({ name }) => names.includes(bareWord(name)));
    const isBare = asksOnlyForLook(criterion);
    const visit = isBare ? (named[0] ?? visits[0]) : named.find((each) => left.get(each));
    if (visit && !isBare) left.set(visit, (left.get(visit) ?? 0) - 1);
    const gap = (kind: Gap['kind'], text: string): number =>
      seen.gaps.push({ kind, criterion, text, isFixable: evidence.visits !== undefined });
    const missed = widthsAskedFor(criterion).filter(
      (width) => !(isBare ? visits : named).some(({ widths }) => widths?.includes(width)),
    );
    if (visit && missed.length > 0)
      gap('unseen', `The visit "${visit.name}" does not look at the page at ${missed.join(' or ')} pixels.`);
    else if (visit) seen.criterionTests.push({ criterion, ...asTest(visit) });
    else if (named[0]) gap('criterion', `The visit "${named[0].name}" has no assertion of its own for it.`);
    else if (!asksForLook(criterion) || (await isLookedAt(claims))) continue;
    else if (visits.length > 0) gap('criterion', 'No visit is named for it.');
    else if (pictures.length > 0)
      gap('criterion', "Only the agent's own picture shows it, which Ralph has not checked.");
    else gap('unseen', 'Nobody has looked at the page.');
    seen.settled.add(criterion);
  }
  return seen;
}
