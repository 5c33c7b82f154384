import { join } from 'node:path';
import { asSentence } from '../../base/text';
import { git } from '../../git/git';
import { fileAt } from '../../git/history';
import { mergeTexts } from '../../git/merge';
import { nulSplit } from '../../git/paths';
import { closingLines, issueOf, withoutClosingWords } from '../../prd/issues';
import type { Prd } from '../../prd/model';
import { decode } from '../../workspace/encoding';
import { readText, writeState } from '../../workspace/files';
import { hashOf } from '../../workspace/userState';
import {
  checkText,
  type CriterionView,
  criterionViews,
  gapsOf,
  needsNoTest,
  PROOF_MEANINGS,
} from '../present/evidence';
import { prdView } from '../present/prdView';
import { link } from '../present/report/links';
import { list, paragraphs, reportText, section } from '../present/report/text';
import type { StoryView } from '../present/stories';
import { gapText } from '../protocol/proof';
import { resultsOf, type StoryRecord } from '../protocol/storyRecord';
import type { ProjectContext } from '../store/journal';

/** Ralph's part of a pull request's description. It stands between two marks, and the rest is a person's. */
const LONGEST = 65_000;
const START = /<!-- ralph start (\w+) -->\n/;
const END = '<!-- ralph end -->';
const TEMPLATE = /^(?:\.github\/|docs\/)?pull_request_template(?:\.md|\.txt)?$/i;
const HIDDEN = /(?<!`)<!--[^]*?-->/g;
const SUMMARY_HEADING =
  /^#+ .*\b(?:descri\w+|summary|what|changes?|overview)\b.*\n(?:\s*<!--[^]*?-->[ \t]*(?:\n|$))*/im;

/** As text on GitHub, where a closing word or a number would also act on an issue. */
export function said(text: string, longest = 1500): string {
  return reportText(withoutClosingWords(text.replace(HIDDEN, '')), longest);
}

function criterionLine({ text, isMet, evidence }: CriterionView): string {
  return `${isMet ? '✓' : '○'} ${said(text, 300)}${evidence ? ` — ${said(evidence, 400)}` : ''}`;
}

function summariesOf(record: StoryRecord | undefined): string[] {
  return (record?.builds ?? []).flatMap(({ done, attempt }) => {
    const [summary = ''] = done.summary.split('\nAn earlier attempt: ');
    return summary ? `${attempt?.isRefinement ? 'Follow-up: ' : ''}${said(summary)}` : [];
  });
}

function storySection(view: StoryView): string {
  const { story, record } = view;
  const why =
    issueOf(story)?.reference ??
    (story.description !== story.title && said(story.description.split(/^(?:\||```)/m)[0] ?? '', 600));
  return paragraphs([
    `#### ${said(`${story.id} ${story.title}`, 120)}`,
    why,
    ...summariesOf(record),
    list(criterionViews(view).map(criterionLine)),
  ]);
}

function doubtsOf(view: StoryView, linkTo: (file: string, line: number) => string): string[] {
  const { story, state, proof, record } = view;
  const lead = (text: string): string => said(`${story.id}: ${text}`, 500);
  if (state !== 'done')
    return [
      lead(
        state === 'needs-review'
          ? `It waits for a person's review. ${record?.reason ?? ''}`
          : `It is not built (${state}).`,
      ),
    ];
  const gaps = gapsOf(view).map(({ file, line = 1, ...gap }) =>
    file === undefined ? lead(gapText(gap)) : `${lead(gap.text)} ${linkTo(file, line)}`,
  );
  const level = proof
    ? proof !== 'proven' && gaps.length === 0 && !needsNoTest(view) && PROOF_MEANINGS[proof]
    : 'Ralph has not built it.';
  const changed = resultsOf(record).flatMap(({ testChanges }) => testChanges?.findings ?? []);
  return [...(level ? [lead(level)] : []), ...gaps, ...changed.map(asSentence).map(lead)];
}

/** The longest version that fits. */
function ralphsPart({ journal }: ProjectContext, name: string, prd: Prd, room: number): string {
  const { stories, record } = prdView(name, prd, journal);
  const done = stories.filter(({ state }) => state === 'done');
  const last = done
    .flatMap((view) => view.record?.builds ?? [])
    .sort((a, b) => a.done.time.localeCompare(b.done.time))
    .at(-1);
  const checks = [...(last?.attempt?.end?.checks ?? []), ...(record?.finalChecks?.checks ?? [])].map(
    checkText,
  );
  const doubts = [
    ...stories.flatMap((view) =>
      // From a pull request's page, this leads to the file as the story left it.
      doubtsOf(view, (file, line) =>
        link(
          said(`${file}:${line}`),
          `../blob/${view.record?.builds[0]?.done.commit ?? 'HEAD'}/${file}#L${line}`,
        ),
      ),
    ),
    ...(record?.finalReview?.approved === false
      ? [said(`The final review does not approve: ${record.finalReview.feedback}`, 500)]
      : []),
  ];
  const closing = closingLines(prd, (story) => done.some((view) => view.story === story)).join('\n');
  const [intro = ''] =
    prd.format === 'markdown'
      ? (prd.text.slice(0, prd.stories[0]?.span.start).match(/^[\p{L}][^\n]*(?:\n[\p{L}][^\n]*)*/mu) ?? [])
      : [prd.description];
  const withChanges = (changes: string): string =>
    paragraphs([
      said(intro, 600),
      section('### What changes', changes),
      section('### Not verified', list(doubts)),
      section('### Checks', list(checks.map((check) => said(check, 300)))),
    ]);
  const followUps = record?.refinements?.flatMap((ref) => summariesOf(journal.state.recordOf(ref))) ?? [];
  const whole = withChanges(
    paragraphs([...done.map(storySection), section('#### As a whole', paragraphs(followUps))]),
  );
  const brief = withChanges(list(done.map(({ story }) => said(`${story.id} ${story.title}`, 120))));
  const note = '\n\nThe rest does not fit here. `ralph report` has all of it.';
  const left = Math.max(0, room - closing.length - note.length - 100);
  const text =
    whole.length <= left
      ? whole
      : (brief.length <= left ? brief : brief.slice(0, Math.max(0, brief.lastIndexOf('\n', left)))) + note;
  return `${paragraphs([text, closing])}\n`;
}

function marked(part: string, written = part): string {
  return `<!-- ralph start ${hashOf(written).slice(0, 12)} -->\n${part}${END}`;
}

/** What Ralph wrote last, by which it tells a person's edits among its own lines. */
function copyPath({ journal }: ProjectContext, hash: string): string {
  return join(journal.dir, 'descriptions', hash);
}

function remembered(context: ProjectContext, part: string): string {
  writeState(copyPath(context, hashOf(part).slice(0, 12)), part);
  return part;
}

/** Inside the repository's own template, if it has one. */
export async function newDescription(
  context: ProjectContext,
  name: string,
  prd: Prd,
  revision: string,
): Promise<string> {
  const { root } = context.project;
  const files = nulSplit(
    await git(root, ['ls-tree', '-z', '--name-only', revision, '--', '.', '.github/', 'docs/']),
  );
  const path = files.find((each) => TEMPLATE.test(each));
  const template = decode((path && (await fileAt(root, revision, path, LONGEST / 2))) || Buffer.of()).replace(
    /\r\n?/g,
    '\n',
  );
  const heading = SUMMARY_HEADING.exec(template);
  const at = heading ? heading.index + heading[0].length : 0;
  const part = remembered(context, ralphsPart(context, name, prd, LONGEST - template.length));
  return paragraphs([template.slice(0, at).trim(), marked(part), template.slice(at).trim()]);
}

/** Undefined where nothing is to change, or a person has taken the description over. */
export async function updatedDescription(
  context: ProjectContext,
  name: string,
  prd: Prd,
  description: string,
): Promise<string | undefined> {
  const text = description.replaceAll('\r\n', '\n');
  const start = START.exec(text);
  const end = text.indexOf(END, start?.index);
  if (!start || end < 0) return undefined;
  const [mark, hash = ''] = start;
  const theirs = text.slice(start.index + mark.length, end);
  const [before, after] = [text.slice(0, start.index), text.slice(end + END.length)];
  // Another clone's Ralph knows the evidence, and this one does not.
  const old = readText(copyPath(context, hash));
  if (old === undefined) return undefined;
  const added = Math.max(0, theirs.length - old.length);
  const part = ralphsPart(context, name, prd, LONGEST - before.length - after.length - added);
  if (part === old) return undefined;
  const merged = await mergeTexts(
    Buffer.from(old),
    Buffer.from(theirs),
    Buffer.from(remembered(context, part)),
    true,
  );
  const updated = merged && before + marked(merged.toString(), part) + after;
  return updated && updated.length <= LONGEST + 536 ? updated : undefined;
}
