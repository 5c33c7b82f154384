/** The gates on what the agent has said, and on whether it has done anything. */
import type { AgentResult } from '../../agents/call';
import { listed } from '../../base/text';
import { isWorthKeeping } from '../landing/keep';
import { failed, type Gate, needsReview, type Reviewer } from './gates';
import { withRefusals } from './refused';

export function agentSucceeded({ error, finalText, refusals }: AgentResult): Gate {
  return ({ story, verdict }) => {
    if (error?.class === 'context') {
      const reason = `The story does not fit in the model's context (${error.message}). Split it.`;
      return {
        objection: {
          is: 'failed',
          failure: { reason, problems: [{ code: 'story-too-large', story: story.id }] },
          isFinal: true,
        },
      };
    }
    if (error)
      return {
        objection: failed(`The agent failed. ${error.message}`, verdict.summary || finalText.slice(-2000)),
      };
    if (verdict.says !== 'failure') return {};
    const reason = `The agent reported FAILURE${verdict.reason ? `: ${verdict.reason}` : '.'}`;
    return {
      objection: {
        is: 'failed',
        failure: withRefusals({ reason, detail: verdict.summary || undefined }, refusals),
      },
    };
  };
}

const NOTES = /(?:^|\/)((?:AGENTS|CLAUDE|GEMINI)\.md)$/i;

export function hasWork({ judges }: Reviewer): Gate {
  return ({ story, candidate, builder, verdict }) => {
    if (!builder) return {};
    const { isRewound, nested, byHooks } = builder;
    if (isRewound) {
      const reason =
        'The agent reset or left the branch, so its work was set aside. Work on top of the current commit.';
      return { objection: { is: 'failed', failure: { reason }, startsOver: true } };
    }
    if (nested.length > 0) {
      const reason = `Ralph cannot commit a change to a submodule or a nested repository: ${listed(nested)}.`;
      const detail =
        'Leave submodules as they are. If a tool has made a repository in a new folder, delete its .git.';
      return { objection: { is: 'failed', failure: { reason, detail }, isReviewable: true } };
    }
    const asked = [story.title, story.description, ...story.criteria.map(({ text }) => text), ...story.spec]
      .join('\n')
      .toLowerCase();
    // The prompt invites notes for later agents, so they are work only where the story is about them.
    const isNote = (path: string): boolean => !asked.includes(NOTES.exec(path)?.[1]?.toLowerCase() ?? '');
    const written = candidate.changes.map(({ path }) => path).filter((path) => !byHooks.has(path));
    if (!written.every(isNote)) return {};
    const leftOut = builder.leftOut.filter(isWorthKeeping);
    if (leftOut.length > 0)
      return {
        objection: failed(`The agent changed only ${listed(leftOut)}, which git would not record.`),
      };
    const nothing = `The agent changed nothing${written.length > 0 ? ` but its notes in ${listed(written)}` : ''}`;
    if (!verdict.says) return { objection: failed(`${nothing}.`) };
    // A reviewer can tell whether the story was done already.
    return judges === 'none'
      ? { objection: needsReview(verdict.reason || `${nothing} and says that the story is done already.`) }
      : {};
  };
}
