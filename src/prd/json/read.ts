import type { Node } from 'jsonc-parser';
import { shorten } from '../../base/text';
import { findConflict } from '../conflicts';
import { emptyPrd, type Prd } from '../model';
import { bareWord } from '../vocabulary';
import { nearestSpelling, TOP_KEYS, misspelled } from './keys';
import { findStoryList, isStoryListKey, looksLikeStory } from './lists';
import { commandsIn, readStory, wrongType } from './story';
import { innerSpan, parseJson, propertiesOf, scalarText, spanOf } from './tree';
import { readRecord } from '../convert/record';

/** `ownerIn` picks the object that holds the stories, in a file that has several lists. */
export function readJson(text: string, ownerIn = (root: Node): Node | undefined => root): Prd {
  const prd = emptyPrd(text, 'json');
  const { root, problem } = parseJson(text);
  const holder = root && ownerIn(root);
  const found = holder && findStoryList(holder, prd.findings);
  if (root) prd.json = { root, list: found?.list };
  for (const entry of found?.entries ?? []) {
    if (entry.type === 'object')
      prd.stories.push(
        Object.assign(readStory(entry, prd.findings), { section: groupOf(entry, found?.list) }),
      );
    else if (found?.list.type === 'array') {
      const message = 'A story should be an object, such as {"title": "…", "passes": false}.';
      prd.findings.push({ rule: 'field-type', span: spanOf(entry), message });
    }
  }
  for (const owner of new Set([found?.owner, root])) readTopLevel(prd, owner);
  prd.convertedFrom = readRecord(root);
  if (prd.stories.length === 0) prd.instead = describeInstead(root, found?.list);
  // What the parser makes of broken text is a guess, and so is any other finding in it.
  if (problem) prd.findings = [findConflict(text) ?? problem];
  return prd;
}

/** The name of the outermost group, such as a phase, that lists the story. */
function groupOf(entry: Node, list: Node | undefined): string | undefined {
  let group = entry;
  while (group.parent && group.parent !== list) group = group.parent;
  if (group === entry || group.type !== 'object') return undefined;
  const name = propertiesOf(group).find(({ key }) => /^(?:name|title|phase|epic)$/i.test(key));
  return scalarText(name?.value) ?? `Group ${(list?.children?.indexOf(group) ?? 0) + 1}`;
}

function readTopLevel(prd: Prd, owner: Node | undefined): void {
  for (const property of propertiesOf(owner)) {
    const { key, value } = property;
    const meant = TOP_KEYS.has(bareWord(key)) ? undefined : nearestSpelling(key, ['branchName']);
    const meaning = TOP_KEYS.get(bareWord(meant ?? key));
    const text = value.type === 'string' ? (value.value as string).trim() : '';
    if (meant && !prd.branch) prd.findings.push(misspelled(property, meant));
    const holdsMoreFields = value.type === 'object' && (meaning === 'title' || /^meta(?:data)?$/.test(key));
    const isWrongBranch = key === 'branchName' && value.type !== 'string' && value.type !== 'null';
    if (meaning === 'checks') prd.checks = prd.checks.concat(commandsIn(property, prd.findings));
    else if (holdsMoreFields) readTopLevel(prd, value);
    else if (isWrongBranch) prd.findings.push(wrongType(property, 'text'));
    else if (!text || !meaning) continue;
    else if (meaning === 'title' || meaning === 'description') prd[meaning] ??= text;
    else prd[meaning] ??= { value: text, span: innerSpan(value) };
  }
}

function describeInstead(root: Node | undefined, list: Node | undefined): Prd['instead'] {
  if (!root) return { message: 'an empty file' };
  if (list) return { message: 'an empty list', span: spanOf(list) };
  const properties = propertiesOf(root);
  const unknown = properties.find(
    ({ value }) => value.type === 'array' && value.children?.some(looksLikeStory),
  );
  if (unknown) {
    const message = `a list under "${shorten(unknown.key, 40)}", a key that it does not know (rename it to "userStories")`;
    return { message, span: spanOf(unknown.keyNode), isNearMiss: true };
  }
  const misshapen = properties.find(({ key }) => isStoryListKey(key));
  if (misshapen) {
    const message = `"${misshapen.key}", but not as a list of objects such as {"title": "…", "passes": false}`;
    return { message, span: spanOf(misshapen.keyNode), isNearMiss: true };
  }
  const keys = properties.slice(0, 5).map(({ key }) => `"${shorten(key, 40)}"`);
  return {
    message: keys.length > 0 ? `only ${keys.join(', ')}, and no "userStories" list` : 'no "userStories" list',
  };
}
