/** Asks the user through the journal, so that any client can answer. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Overrides } from '../../workspace/runOptions';
import { RunEnd } from '../protocol/outcome';
import { type Question, unanswered } from '../protocol/questions';
import type { RunClient } from '../protocol/requests';
import type { RunOutcome } from '../protocol/values';
import type { Journal } from '../store/journal';
import { commandsIn, rememberCommands, unconfirmed, withSecrets } from '../store/knownCommands';

const POLL_MS = 50;

export interface Asker {
  journal: Journal;
  client: RunClient;
  /** By default the client's. */
  signal?: AbortSignal;
}

/** Without a choice, the user has dismissed the question. */
interface Answer<ChoiceId> {
  choice?: ChoiceId;
}

/** Waits for an answer. Gives none if `isMoot` turns true first. */
export async function postQuestion<ChoiceId extends string>(
  { journal, client, signal = client.signal }: Asker,
  question: Question<ChoiceId>,
  { holdsRun = false, isMoot = (): boolean => false } = {},
): Promise<Answer<ChoiceId> | undefined> {
  const id = randomBytes(6).toString('hex');
  journal.append({ type: 'questionAsked', id, pid: process.pid, holdsRun, question });
  try {
    for (; ; await sleep(POLL_MS)) {
      signal.throwIfAborted();
      journal.sync();
      const asked = journal.state.questions.get(id);
      if (!asked || (!asked.answer && isMoot())) return undefined;
      if (asked.answer)
        return {
          choice: question.choices.find((each) => each.id === asked.answer?.choice)?.id as
            ChoiceId | undefined,
        };
    }
  } finally {
    journal.append({ type: 'questionClosed', id });
  }
}

/** Gives no answer where nobody can be asked. */
export async function askUser<ChoiceId extends string>(
  asker: Asker,
  question: Question<ChoiceId>,
): Promise<Answer<ChoiceId> | undefined> {
  const { client } = asker;
  if (client.acceptsDefaults && question.defaultChoice) return { choice: question.defaultChoice as ChoiceId };
  return client.canAsk(question) ? postQuestion(asker, question) : undefined;
}

/** Without a choice the work cannot go on, and ends with this outcome. */
export async function requireChoice<ChoiceId extends string>(
  asker: Asker,
  question: Question<ChoiceId>,
  outcome: RunOutcome = 'not-started',
): Promise<ChoiceId> {
  const answer = await askUser(asker, question);
  if (answer?.choice) return answer.choice;
  const { message, problems } = unanswered(question);
  throw new RunEnd(outcome, message, ...problems, ...(answer ? [{ code: 'dismissed' } as const] : []));
}

/** Returns overrides that were read back from the journal, once their commands are known to be the user's. */
export async function confirmRecorded(asker: Asker, recorded: Overrides = {}): Promise<Overrides> {
  const overrides = withSecrets(asker.journal, recorded);
  const details = unconfirmed(asker.journal, commandsIn(overrides));
  if (details.length === 0) return overrides;
  await requireChoice(asker, {
    problem: { code: 'unknown-commands' },
    message:
      'The journal of an earlier run has these settings, but Ralph cannot tell that they came from you:',
    details,
    choices: [{ id: 'use', label: 'Use It' }],
    hint: 'An agent can write to the journal, so you have to confirm them.',
  });
  rememberCommands(asker.journal, overrides);
  return overrides;
}
