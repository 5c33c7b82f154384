/** Rules about what stories depend on. A fault among done stories cannot mislead a run, so it blocks none. */
import { closest, distance } from 'fastest-levenshtein';
import { shorten } from '../../base/text';
import { writeId } from '../ids';
import { type Fix, isPending, type Prd, type Span, type Story } from '../model';
import { dependencyOrder } from '../order';
import type { Rule } from './rule';

// Each suggestion reads every ID, so a file full of unknown ones gets only a few.
const MOST_SUGGESTIONS = 20;

export const unknownDependency: Rule = {
  name: 'unknown-dependency',
  severity: 'error',
  *check(prd) {
    let suggestions = 0;
    for (const story of prd.stories) {
      for (const { value, span, story: target } of story.dependsOn) {
        if (target) continue;
        const name = shorten(value, 40);
        const id = suggestions++ < MOST_SUGGESTIONS ? nearestId(prd, story, name) : undefined;
        yield {
          span,
          severity: isPending(story) ? undefined : 'warning',
          message: `This PRD has no story ${name}. ${id ? `Did you mean ${id}?` : 'Correct it, or remove it.'}`,
          fix: id ? { title: `Change to ${id}`, isSafe: false, edits: [writeId(prd, span, id)] } : undefined,
        };
      }
    }
  },
};

function nearestId(prd: Prd, dependent: Story, name: string): string | undefined {
  const taken = new Set([dependent, ...dependent.dependsOn.map(({ story }) => story)]);
  const ids = prd.stories.filter((story) => !taken.has(story)).map(({ id }) => id);
  const nearest = ids.length > 0 ? closest(name, ids) : '';
  return distance(name, nearest) <= name.length / 2 ? nearest : undefined;
}

export const dependencyCycle: Rule = {
  name: 'dependency-cycle',
  severity: 'error',
  *check(prd) {
    // A circle needs one dependency that points down the file, and most files have none.
    const pointsDown = ({ dependsOn, span }: Story): boolean =>
      dependsOn.some(({ story }) => story && story.span.start >= span.start);
    if (!prd.stories.some(pointsDown)) return;
    for (const cycle of dependencyOrder(prd.stories).cycles) {
      const closing = cycle.at(-1)?.dependsOn.find(({ story }) => story === cycle[0]);
      if (!closing) continue;
      const route = shorten(
        [...cycle.slice(0, 20), ...cycle.slice(0, 1)].map(({ id }) => id).join(' → '),
        120,
      );
      yield {
        span: closing.span,
        severity: cycle.some(({ done }) => done) ? 'warning' : undefined,
        message:
          cycle.length === 1
            ? 'This story depends on itself, so it can never start. Remove the dependency.'
            : `These stories wait for each other, so none can start: ${route}. Remove one dependency.`,
      };
    }
  },
};

export const dependencyOutOfOrder: Rule = {
  name: 'dependency-order',
  severity: 'info',
  *check(prd) {
    let inCycles: Set<Story> | undefined;
    for (const story of prd.stories) {
      if (story.dependsOn.length === 0 || !isPending(story)) continue;
      const early = story.dependsOn.find(
        ({ story: target }) => target && isPending(target) && comesBefore(story, target),
      );
      if (!early?.story) continue;
      inCycles ??= new Set(dependencyOrder(prd.stories).cycles.flat());
      if (inCycles.has(story)) continue;
      yield {
        span: early.span,
        message: `This story comes before ${shorten(early.story.id, 40)}, which it needs. Ralph waits, but other PRD tools go by the order.`,
        fix: swap(prd, story, early.story),
      };
    }
  },
};

/** A priority such as "high" says how much a story matters, and not where it stands. */
function comesBefore(a: Story, b: Story): boolean {
  const isRanked = hasNumberedPriority(a) && hasNumberedPriority(b) && a.priority !== b.priority;
  return isRanked ? (a.priority ?? 0) < (b.priority ?? 0) : a.span.start < b.span.start;
}

function hasNumberedPriority({ source }: Story): boolean {
  return source.kind === 'json' && source.fields.priority?.value.type === 'number';
}

/** Swaps the two stories' priorities where those order them, and otherwise their places. */
function swap({ text }: Prd, story: Story, target: Story): Fix | undefined {
  const isRanked = hasNumberedPriority(story) && story.priority !== target.priority;
  const [a, b] = [story, target].map(({ source, span, idSpan }): Span | undefined => {
    if (source.kind !== 'json') return idSpan && span;
    const node = isRanked ? source.fields.priority?.value : source.fields.id && source.node;
    return node && { start: node.offset, end: node.offset + node.length };
  });
  if (!a || !b) return undefined;
  return {
    title: `Swap ${isRanked ? 'priorities' : 'places'} with ${shorten(target.id, 40)}`,
    isSafe: false,
    edits: [
      { span: a, text: text.slice(b.start, b.end) },
      { span: b, text: text.slice(a.start, a.end) },
    ],
  };
}
