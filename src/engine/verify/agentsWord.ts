/** The gates on what the agent has said, and on whether it has done anything. */
import type { AgentResult } from '../../agents/call';
import { listed } from '../../base/text';
import { isGenerated } from '../checkout/recoveryRecord';
import { failed, type Gate, needsReview, type Reviewer } from './gates';

export function agentSucceeded({ error, finalText }: AgentResult): Gate {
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
    return {
      objection: failed(
        `The agent reported FAILURE${verdict.reason ? `: ${verdict.reason}` : '.'}`,
        verdict.summary || undefined,
      ),
    };
  };
}

const NOTES = /(?:^|\/)((?:AGENTS|CLAUDE|GEMINI)\.md)$/i;

export function hasWork({ judges }: Reviewer): Gate {
  return ({ checkout, story, candidate: { work }, verdict }) => {
    if (work.isRewound)
      return {
        objection: failed(
          'The agent reset or left the branch, so its work was set aside. Work on top of the current commit.',
        ),
      };
    const asked = [story.title, story.description, ...story.criteria.map(({ text }) => text), ...story.spec]
      .join('\n')
      .toLowerCase();
    // The prompt invites notes for later agents, so they are work only where the story is about them.
    const isNote = (path: string): boolean => !asked.includes(NOTES.exec(path)?.[1]?.toLowerCase() ?? '');
    const written = work.changes
      .map(({ path }) => path)
      .filter((path) => !isGenerated(checkout.record, path));
    if (!written.every(isNote)) return {};
    if (work.leftOut.length > 0)
      return {
        objection: failed(`The agent changed only ${listed(work.leftOut)}, which git would not record.`),
      };
    const nothing = `The agent changed nothing${written.length > 0 ? ` but its notes in ${listed(written)}` : ''}`;
    if (!verdict.says) return { objection: failed(`${nothing}.`) };
    // A reviewer can tell whether the story was done already.
    return judges === 'none'
      ? { objection: needsReview(verdict.reason || `${nothing} and says that the story is done already.`) }
      : {};
  };
}
