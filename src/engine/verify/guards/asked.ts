/** Whether a story's own words ask for what a guard has found. A wrong "no" costs only a review. */
import { posix } from 'node:path';
import type { Story } from '../../../prd/model';
import type { Violation } from './edit';

const FORBIDS = /\b(?:not|never|no|without|don.t|cannot|keep|unchanged)\b/i;
const REMOVE =
  'remove|delete|drop|skip|disable|replace|rewrite|migrate|convert|port|rename|merge|consolidate';
const CHANGE = `${REMOVE}|change|update|switch|set|edit|fix`;
// A few words may stand between a verb and its object, but none that starts another thought.
const BETWEEN = String.raw`(?:\s+(?!(?:with|ha(?:s|ve)|is|are|by|add|write|so)\s)[^\s,:]+){0,5}?\s+\W?`;
const PASSIVE = String.raw`(?:\s+\S+){0,5}?\s+(?:is|are|be)\s+(?:removed|deleted|gone|skipped|replaced|changed|updated)`;
const NO_TOOL = /^(?:true|echo|exit|test|node|npm|sh|.?)$/;

function quoted(text: string): string {
  return text.replace(/[^\w]/g, '\\$&');
}

export function isAskedFor(story: Story, { kind, path, newTools = [] }: Violation): boolean {
  const file = String.raw`\S*${quoted(posix.basename(path))}`;
  const object = {
    test: `(?:tests?\\b(?! (?:still )?pass| script)|${file})`,
    check: `(?:(?:tests?|lint|build|typecheck|check|npm)\\W? (?:scripts?|commands?|runner)|${file})`,
    hook: `(?:hooks?\\b|pre-commit|husky|lefthook|${file})`,
    setting: `(?:${file}|ralph.s config|ralph config)`,
  }[kind];
  const asks = new RegExp(
    [
      `\\b(?:${kind === 'test' ? REMOVE : CHANGE})${BETWEEN}${object}`,
      object + PASSIVE,
      ...(kind === 'setting' || kind === 'hook' ? [object] : []),
      ...newTools.filter((tool) => !NO_TOOL.test(tool)).map((tool) => `\\b${quoted(tool)}\\b`),
    ].join('|'),
    'i',
  );
  const parts = [story.title, story.description, ...story.criteria.map(({ text }) => text), ...story.spec];
  return parts
    .flatMap((part) => part.split(/\n|[.;!?]\s/))
    .some((sentence) => {
      const match = asks.exec(sentence.slice(0, 1000));
      return match !== null && !FORBIDS.test(sentence.slice(0, match.index + match[0].length));
    });
}
