/** An agent that only reads and answers. It works in a copy, so no edit of its own can reach the project. */
import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { usableAgent } from '../agents/choose';
import { fatalError } from '../agents/fatalError';
import { RalphError } from '../base/errors';
import { plainText } from '../base/terminalText';
import { newRunId, Supervisor } from '../process/supervisor';
import { startSandbox } from '../sandbox/probe';
import { detectChecks } from '../workspace/checks';
import { NOTHING_MORE } from '../workspace/configSchema';
import { isInside } from '../workspace/files';
import type { Overrides } from '../workspace/runOptions';
import type { Project } from '../workspace/project';
import { resolveSettings } from '../workspace/settings';
import { readTemplates } from '../workspace/templates';
import { copyProject } from './projectCopy';
import { runConfined } from '../agents/runConfined';
import { learnSecrets } from '../git/secretFiles';
import { droppedLine } from '../sandbox/summary';
import { maskSecrets } from '../secrets/secrets';

export interface ReadOnlyAgentRequest {
  project: Project;
  overrides: Overrides;
  signal: AbortSignal;
  /** Receives a line for each of the agent's tool calls, as a sign of life. */
  onTool: (line: string) => void;
}

export interface ReadOnlyAgent {
  project: Project;
  checks: string[];
  /** The project's own prompts, by name. */
  prompts: ReadonlyMap<string, string>;
  ask(call: Call): Promise<string>;
}

export interface Call {
  role: 'plan' | 'spec' | 'reconcile';
  prompt: string;
  prdPath?: string;
  round?: number;
}

/** Throws the signal's reason when it is cancelled. No process and no copy outlives it. */
export async function withReadOnlyAgent<T>(
  request: ReadOnlyAgentRequest,
  work: (readOnlyAgent: ReadOnlyAgent) => Promise<T>,
): Promise<T> {
  const { project, overrides, signal, onTool } = request;
  const settings = resolveSettings(project, overrides);
  const agent = usableAgent(settings);
  await learnSecrets(project.root);
  const supervisor = new Supervisor(newRunId());
  // Made for the first question, so that a request which is refused before that copies nothing.
  let copy: string | undefined;
  const ask = async ({ role, prompt, prdPath, round = 1 }: Call): Promise<string> => {
    const root = (copy ??= await copyProject(project.root, signal));
    const inCopy = (path: string): string => join(root, relative(project.root, path));
    const env = {
      RALPH_ROLE: role,
      RALPH_ATTEMPT: String(round),
      RALPH_STORY_ID: '',
      RALPH_PRD_PATH: prdPath && isInside(project.root, prdPath) ? inCopy(prdPath) : '',
    };
    const { timeoutSeconds, idleSeconds, maxCostUsd } = settings;
    const { finalText, error } = await runConfined(
      {
        agent,
        prompt: maskSecrets(prompt),
        env,
        projectRoot: project.root,
        supervisor,
        signal,
        onTool,
        write: () => undefined,
        timeoutSeconds,
        idleSeconds,
        maxCostUsd,
        access: 'read-only',
        cwd: inCopy(project.folder),
      },
      {
        hasWritten: () => Promise.resolve(false),
        onDropped: (refusals) => onTool(droppedLine(`${agent.label} can log in`, refusals)),
      },
    );
    signal.throwIfAborted();
    if (error) {
      const { message, problems } = fatalError(agent, error);
      throw new RalphError(`${message} Nothing was changed.`, ...problems);
    }
    return plainText(finalText.replace(prompt.trim(), ''));
  };
  try {
    // Nobody is asked here, so what the config adds counts only where the config has turned the sandbox on.
    const extra = settings.isSandboxUsers ? NOTHING_MORE : settings.sandboxLists;
    await startSandbox({ project, settings, extra, supervisor, signal, onRefusal: onTool });
    return await work({
      project,
      ask,
      prompts: readTemplates(project).prompts,
      checks: settings.checks ?? detectChecks(project.folder, project.root),
    });
  } finally {
    supervisor.close();
    if (copy) rmSync(copy, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** What came of reading an answer. A result that has problems is used only if no better one comes. */
export interface Reading<T> {
  result?: T;
  problems: string[];
}

const ROUNDS = 3;

/** Sends an answer's problems back, a bounded number of times. */
export async function askUntilValid<T>(
  readOnlyAgent: ReadOnlyAgent,
  call: Call,
  read: (answer: string) => Reading<T>,
): Promise<T> {
  let [best, problems, correction]: [T | undefined, string[], string] = [undefined, [], ''];
  for (let round = 1; round <= ROUNDS; round++) {
    const answer = await readOnlyAgent.ask({ ...call, round, prompt: call.prompt + correction });
    const reading = read(answer);
    best = reading.result ?? best;
    problems = reading.problems.slice(0, 15);
    if (problems.length === 0) break;
    correction = `\n\n# An earlier answer had problems\n\nFix these, and answer again in full.\n\n${problems.map((problem) => `- ${problem}`).join('\n')}\n\nThe earlier answer:\n\n${answer.slice(-30_000).replace(/^/gm, '> ')}\n`;
  }
  if (best !== undefined) return best;
  throw new RalphError(
    [
      `In ${ROUNDS} tries the agent gave no answer that Ralph can use, so nothing was changed. Say more, or choose another model.`,
      ...problems.map((problem) => `- ${problem}`),
    ].join('\n'),
  );
}
