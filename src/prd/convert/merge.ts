/** Brings what has changed in the Markdown into its JSON, by edits that leave the rest of that as it is. */
import { applyEdits } from '../text';
import { getNodeValue } from 'jsonc-parser';
import { factsOf, fingerprint, statedByPlan, statedByStory } from './facts';
import { type Decide, hasChanged, mergeFields } from './mergeFields';
import { ID_TAG, type Pair, pairStories } from './pair';
import { RECORD_KEY, recordValue } from './record';
import { toJson } from './toJson';
import { listed, shorten, oneLine } from '../../base/text';
import { freeIds, isRoutine } from '../ids';
import {
  replaceProperty,
  addProperty,
  insertAfter,
  insertBefore,
  appendItems,
  removeItem,
} from '../json/edit';
import { storyKeyMeaning } from '../json/keys';
import { propertiesOf } from '../json/tree';
import type { Prd, TextEdit, Story } from '../model';
import { parsePrd, reparse } from '../parse';
import { bareWord } from '../vocabulary';
import { tickEdits, untickEdits } from '../write';

const DONE = 'x';

/** A pair on its way into the next record. */
interface Entry extends Pair {
  ids: string[];
  facts: string[];
  /** It is written into the JSON as a new story. */
  isAdded?: boolean;
  /** It is in a conflict that has no answer yet. */
  isOpen?: boolean;
}

export interface Source {
  prd: Prd;
  /** From the JSON's folder. */
  file: string;
  /** Stands in for a missing title. */
  name: string;
}

/** Without `old`, this is the first conversion. */
export function convert({ prd: markdown, file, name }: Source, old: Prd | undefined, decide: Decide): Prd {
  const fresh = parsePrd(toJson(markdown, name), 'json');
  const hasOwnId = markdown.stories.map(({ idSpan }) => idSpan !== undefined);
  const json = old ?? fresh;
  const pairs: Pair[] = old
    ? pairStories(fresh, old, hasOwnId)
    : fresh.stories.map((story) => ({ fresh: story, base: factsOf(statedByStory(story)), inJson: [story] }));
  const edits: TextEdit[] = [];
  const entries = pairs.map((pair) => mergeStory(json, pair, decide, edits));
  holdBackParts(entries);
  giveIds(json, fresh, entries);
  const deleted = deletedStories(json, entries, decide);
  edits.push(...dependencyEdits(json, entries));

  const [ours, theirs] = [statedByPlan(json), statedByPlan(fresh)];
  const base = json.convertedFrom?.facts ?? factsOf(theirs).filter((fact) => factsOf(ours).includes(fact));
  const root = json.json?.root.type === 'object' ? json.json.root : undefined;
  // A branch that Ralph has named after the title is no wish of the author's.
  const wanted = theirs.map((each, index) =>
    each.field.key === 'branchName' && !markdown.branch && ours[index]?.values.length ? ours[index] : each,
  );
  const plan =
    root &&
    mergeFields(
      { text: json.text, object: root, subject: 'the PRD' },
      { markdown: wanted, json: ours, base },
      decide,
    );

  let merged = edited(json, [...edits, ...(plan?.edits ?? [])]);
  merged = edited(merged, tickEditsFor(json, merged, entries));
  merged = edited(merged, additions(merged, entries));
  for (const { id } of deleted) merged = edited(merged, removal(merged, id));
  const stories = entries.filter(({ facts }) => facts.length > 0);
  for (const entry of stories)
    entry.facts.push(...identityFacts(entry, stories, hasOwnId[entries.indexOf(entry)]));
  return withRecord(merged, recordValue({ file, facts: plan?.facts ?? [], stories }));
}

function edited(prd: Prd, edits: readonly TextEdit[]): Prd {
  return edits.length > 0 ? reparse(prd, applyEdits(prd.text, edits)) : prd;
}

function mergeStory({ text }: Prd, pair: Pair, decide: Decide, edits: TextEdit[]): Entry {
  const { fresh, base, inJson } = pair;
  const ids = inJson.map(({ id }) => id);
  if (!fresh) return { ...pair, ids, facts: [] };
  const markdown = statedByStory(fresh);
  const [story, secondPart] = inJson;
  if (!base) return { ...pair, ids, facts: factsOf(markdown), isAdded: true };
  if (story?.source.kind === 'json' && !secondPart) {
    const place = { text, object: story.source.node, subject: story.id };
    const merged = mergeFields(place, { markdown, json: statedByStory(story), base }, decide);
    edits.push(...merged.edits);
    return { ...pair, ids, facts: merged.facts };
  }
  const what = story ? `split into ${listed(ids)}` : 'deleted';
  const message = `"${shorten(oneLine(fresh.title), 60)}" has changed in the Markdown, and was ${what} in the JSON.`;
  const isChanged = markdown.some((each) => each.field.key !== 'priority' && hasChanged(each, base));
  const side = isChanged ? decide({ key: `${fresh.id} story`, message }) : 'json';
  return {
    ...pair,
    ids,
    facts: side ? factsOf(markdown) : base.filter((fact) => !/^[iox]/.test(fact)),
    isAdded: side === 'markdown',
    isOpen: !side,
  };
}

function originOf({ splitFrom }: Entry, entries: readonly Entry[]): Entry | undefined {
  return splitFrom && entries.find(({ index }) => index === splitFrom.index);
}

/** Where both sides have split a story, the Markdown's parts come only with its side of that conflict. */
function holdBackParts(entries: readonly Entry[]): void {
  for (const entry of entries) {
    const origin = originOf(entry, entries);
    if (origin && origin.inJson.length !== 1 && !origin.isAdded)
      Object.assign(entry, { isAdded: false, ids: origin.ids, facts: origin.isOpen ? [] : entry.facts });
  }
}

/** A new story keeps its ID, unless a story of the JSON has that. */
function giveIds(json: Prd, fresh: Prd, entries: readonly Entry[]): void {
  const taken = new Set(json.stories.map(({ id }) => id.toUpperCase()));
  const nextId = freeIds({ ...fresh, stories: [...json.stories, ...fresh.stories] });
  for (const entry of entries)
    if (entry.isAdded && entry.fresh)
      entry.ids = [taken.has(entry.fresh.id.toUpperCase()) ? nextId() : entry.fresh.id];
}

/** Those that the Markdown has deleted. What is built stays, as does what the JSON has changed or needs, unless the user says so. */
function deletedStories(json: Prd, entries: readonly Entry[], decide: Decide): Story[] {
  const fromMarkdown = new Set(entries.flatMap(({ inJson }) => inJson));
  return entries.flatMap((entry) => {
    const { fresh, base = [], inJson, index } = entry;
    const [story, secondPart] = inJson;
    if (fresh || !story || inJson.some(({ done }) => done)) return [];
    const isNeeded = json.stories.some((other) => {
      const own = entries.find((each) => each.inJson.includes(other));
      const isFromMarkdown =
        fromMarkdown.has(other) && own?.inJson.length === 1 && own.base?.includes(`o${index ?? ''}`);
      return (
        !isFromMarkdown &&
        other.dependsOn.some(
          ({ story: target }) => target && inJson.includes(target) && !inJson.includes(other),
        )
      );
    });
    if (isNeeded) return [];
    const isChanged =
      secondPart !== undefined ||
      hasOwnText(story) ||
      statedByStory(story).some((each) => each.field.key !== 'priority' && hasChanged(each, base));
    const message = `${listed(entry.ids)} was deleted in the Markdown, and has changed in the JSON.`;
    const side = isChanged ? decide({ key: `${story.id} deleted`, message }) : 'markdown';
    if (!side) entry.facts = base.filter((fact) => !fact.startsWith('o'));
    return side === 'markdown' ? inJson : [];
  });
}

/** Notes, or keys that no conversion writes. */
function hasOwnText({ notes, source }: Story): boolean {
  const keys = source.kind === 'json' ? propertiesOf(source.node).map(({ key }) => key) : [];
  return Boolean(notes) || keys.some((key) => key !== 'remarks' && !storyKeyMeaning(key));
}

function dependenciesOf({ fresh }: Entry, entries: readonly Entry[]): Entry[] {
  return (
    fresh?.dependsOn.flatMap(({ story }) => entries.find((each) => story && each.fresh === story) ?? []) ?? []
  );
}

/** A dependency is followed by the story that it means, whatever ID that has on either side. */
function dependencyEdits({ text, stories }: Prd, entries: readonly Entry[]): TextEdit[] {
  const entryOf = new Map(entries.flatMap((entry) => entry.inJson.map((story) => [story, entry] as const)));
  const newParts = entries.filter(({ isAdded, splitFrom }) => isAdded && splitFrom);
  return stories.flatMap((story) => {
    const { dependsOn, source } = story;
    const entry = entryOf.get(story);
    const isFollowed = entry?.fresh && !entry.isAdded && !entry.isOpen;
    const wanted = isFollowed ? dependenciesOf(entry, entries) : [];
    const before = isFollowed ? entries.filter(({ index }) => entry.base?.includes(`o${index ?? ''}`)) : [];
    const staying = wanted
      .flatMap((each) => [each, originOf(each, entries)])
      .filter((each) => each && (wanted.includes(each) || each.inJson.length !== 1));
    const dropped = before.filter((each) => !staying.includes(each)).flatMap(({ inJson }) => inJson);
    const kept = dependsOn.filter((each) => !each.story || !dropped.includes(each.story));
    // What only the JSON has made wait for a story now waits for all of its parts.
    const parts = newParts.filter(({ splitFrom }) => {
      const origin = kept.some((each) => each.story && splitFrom?.inJson.includes(each.story));
      return origin && !before.some(({ index }) => index === splitFrom?.index);
    });
    const added = [...wanted.filter((each) => !before.includes(each)), ...parts].flatMap(({ ids }) => ids);
    const ids = [
      ...new Set([
        ...kept.map((each) => each.story?.id ?? each.value),
        ...added.filter((id) => !entry?.ids.includes(id)),
      ]),
    ];
    if (source.kind !== 'json' || (kept.length === dependsOn.length && ids.length === kept.length)) return [];
    const list = source.fields.dependsOn;
    return list
      ? replaceProperty(text, list.value, list.key, ids)
      : addProperty(text, source.node, 'dependsOn', ids);
  });
}

/** A story stays done only while it asks for nothing but what was built. */
function tickEditsFor(before: Prd, merged: Prd, entries: readonly Entry[]): TextEdit[] {
  const ticked = new Set(
    entries.flatMap(({ fresh, base, inJson }) => (fresh?.done && !base?.includes(DONE) ? inJson : [])),
  );
  return merged.stories.flatMap((story, index) => {
    const old = before.stories[index];
    if (!old || (story.done && ticked.has(old))) return [];
    if (ticked.has(old)) return tickEdits(merged, story);
    return story.done && !asksNoMore(old, story) ? untickEdits(merged, story) : [];
  });
}

function asksNoMore(built: Story, story: Story): boolean {
  const met = new Set(built.criteria.map(({ text }) => bareWord(text)));
  return (
    bareWord(built.title) === bareWord(story.title) &&
    bareWord(built.description).includes(bareWord(story.description)) &&
    story.criteria.every(({ text }) => met.has(bareWord(text)) || isRoutine(text))
  );
}

/** Each new story goes after the one that stands above it in the Markdown. */
function additions(json: Prd, entries: readonly Entry[]): TextEdit[] {
  const nodes = new Map(
    json.stories.map(({ id, source }) => [id, source.kind === 'json' ? source.node : undefined]),
  );
  const groups = new Map<string | undefined, object[]>();
  let above: string | undefined;
  for (const entry of entries) {
    const { fresh, isAdded, ids, inJson, splitFrom } = entry;
    above = inJson.at(-1)?.id ?? above;
    if (!isAdded || fresh?.source.kind !== 'json') continue;
    const dependsOn = dependenciesOf(entry, entries).flatMap((each) => each.ids);
    const { humanReview, specFile } = splitFrom?.inJson[0] ?? {};
    const value = {
      ...(getNodeValue(fresh.source.node) as object),
      ...(!fresh.humanReview && { humanReview: humanReview === 'after' || humanReview }),
      ...(!fresh.specFile && { specFile: specFile?.value }),
      id: ids[0],
      dependsOn: dependsOn.length > 0 ? dependsOn : undefined,
    };
    groups.set(above, [...(groups.get(above) ?? []), value]);
  }
  const [first] = nodes.values();
  return [...groups].flatMap(([id, values]) => {
    const node = nodes.get(id ?? '');
    if (node) return insertAfter(json.text, node, values);
    if (first) return insertBefore(json.text, first, values);
    return json.json?.list ? appendItems(json.text, json.json.list, values) : [];
  });
}

function removal(json: Prd, id: string): TextEdit[] {
  const source = json.stories.find((story) => story.id === id)?.source;
  return source?.kind === 'json' ? [removeItem(source.node)] : [];
}

/** Its own ID in the Markdown, its tick, and the places of its dependencies in the record. */
function identityFacts(entry: Entry, recorded: readonly Entry[], hasOwnId = false): string[] {
  const { fresh, isOpen, base } = entry;
  if (!fresh) return [];
  return [
    ...(hasOwnId ? [fingerprint(ID_TAG, fresh.id)] : []),
    ...(fresh.done ? [DONE] : []),
    ...(isOpen
      ? recorded.filter(({ index }) => base?.includes(`o${index ?? ''}`))
      : dependenciesOf(entry, recorded)
    ).map((each) => `o${recorded.indexOf(each)}`),
  ];
}

function withRecord(json: Prd, record: object): Prd {
  const root = json.json?.root;
  const node = propertiesOf(root).find(({ key }) => key === RECORD_KEY)?.value;
  if (root?.type !== 'object') return json;
  return edited(json, [
    node
      ? replaceProperty(json.text, node, RECORD_KEY, record)
      : addProperty(json.text, root, RECORD_KEY, record),
  ]);
}
