/** Rules about the stories as a set, in any dialect. */
import { shorten } from '../../base/text';
import { referencesByStory, titleWordTest } from '../ids';
import { renameEdits } from '../mentions';
import type { Story } from '../model';
import { insertEdit, nextDraft } from '../write';
import type { Rule } from './rule';

/** Ralph records progress by ID, so two stories that share one would finish together. */
export const duplicateId: Rule = {
  name: 'duplicate-id',
  severity: 'error',
  *check(prd, { nextId }) {
    const firsts = new Map<string, Story>();
    let isTitleWord: ReturnType<typeof titleWordTest> | undefined;
    let references: ReturnType<typeof referencesByStory> | undefined;
    for (const story of prd.stories) {
      if (!story.idSpan) continue;
      const key = story.id.toUpperCase();
      const first = firsts.get(key);
      if (!first) {
        firsts.set(key, story);
        continue;
      }
      references ??= referencesByStory(prd);
      const id = nextId();
      yield {
        span: story.idSpan,
        message: `An earlier story is already ${shorten(story.id, 40)}. Each story needs its own ID.`,
        related: { span: first.idSpan ?? first.headSpan, message: 'The earlier story' },
        // A dependency on the shared ID may mean either story, and only the user knows which.
        fix: {
          title: `Renumber to ${id}`,
          isSafe: !references.has(first) && !(isTitleWord ??= titleWordTest(prd))(story),
          edits: renameEdits(prd, story, id, references),
        },
      };
    }
  },
};

export const emptyTitle: Rule = {
  name: 'empty-title',
  severity: 'warning',
  *check(prd) {
    for (const story of prd.stories) {
      if (!story.title)
        yield {
          span: story.headSpan,
          message: 'This story has no title. Say in a few words what it builds.',
        };
    }
  },
};

export const noStories: Rule = {
  name: 'no-stories',
  severity: 'error',
  *check(prd, { nextId }) {
    const { instead, json } = prd;
    if (!instead) return;
    const draft = { ...nextDraft(prd, nextId(), '[Story title]'), criteria: ['[Criterion]'] };
    const canAdd =
      !instead.isNearMiss &&
      prd.format !== 'yaml' &&
      (!json || json.list !== undefined || json.root.type === 'object');
    yield {
      span: instead.span ?? { start: 0, end: /^.*/.exec(prd.text)?.[0].length ?? 0 },
      message: `There are no stories here: Ralph found ${instead.message}. Add a story, or let "ralph plan" write some.`,
      fix: canAdd ? { title: 'Add a story', isSafe: false, edits: [insertEdit(prd, [draft])] } : undefined,
    };
  },
};

export const noPendingStories: Rule = {
  name: 'no-pending-stories',
  severity: 'info',
  *check({ stories }) {
    if (stories[0] && stories.every((story) => story.done)) {
      yield { span: stories[0].headSpan, message: 'Every story is done, so a run has nothing to do.' };
    }
  },
};
