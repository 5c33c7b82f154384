/** Runs any agent that speaks the Agent Client Protocol. */
import {
  client,
  type ClientContext,
  methods,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { PassThrough, Readable, Writable } from 'node:stream';
import * as z from 'zod';
import { version } from '../../package.json';
import { Tail } from '../process/output';
import { runCommand } from '../process/run';
import type { AgentRequest, AgentResult } from './call';
import { lastLines } from './call';
import { classify, classifyLines } from './errors';
import { lenient } from './eventSchema';
import { grantsFor } from './grants';
import { KillTimer } from './killTimer';
import { cliError } from './runCli';
import { isNotice } from './runShellAgent';
import { Session } from './session';
import { readVerdict } from './verdict';
import { streamMask } from '../secrets/secrets';
import { NEEDS_LOGIN, withLogin } from './acpLogin';
import { AcpUpdates } from './acpUpdates';

const EXIT_GRACE_MS = 1000;
// Token counts are not in the stable protocol yet, but agents send them.
const withUsage = lenient({ usage: lenient({ inputTokens: z.number(), outputTokens: z.number() }) });

interface Progress {
  hasAnswered: boolean;
  /** Set once there is a session. */
  cancel?: () => void;
  isCancelled?: boolean;
}

export async function runAcp(
  request: AgentRequest,
  command: string,
  killTimer: KillTimer,
): Promise<AgentResult> {
  const mask = streamMask();
  const [toAgent, fromAgent] = [new PassThrough(), new PassThrough()];
  const session = new Session(request, () => {
    toAgent.end();
    killTimer.after(EXIT_GRACE_MS);
  });
  const stderr = new Tail(8000);
  const stdout = new Tail(2000);
  const progress: Progress = { hasAnswered: false };
  const updates = new AcpUpdates(request.access, session, mask);

  const conversation = client({ name: 'ralph' })
    .onRequest(methods.client.session.requestPermission, ({ params }) => updates.decide(params))
    .onNotification(methods.client.session.update, ({ params }) => updates.read(params.update))
    .connectWith(
      ndJsonStream(Writable.toWeb(toAgent), Readable.toWeb(fromAgent) as ReadableStream<Uint8Array>),
      (agent) => converse(agent, request, session, progress),
    )
    .catch((error: unknown) => {
      // Any other error means that the agent has gone, and its exit says more.
      if (!(error instanceof RequestError)) return;
      const said = mask(`${error.message} ${JSON.stringify(error.data ?? '').replace(/^""$/, '')}`);
      session.finish(classify(said, error.code, error.code === NEEDS_LOGIN ? 'login' : undefined));
    });

  const result = await runCommand({
    ...request,
    command,
    env: { ...request.env, RALPH_MODEL: request.agent.model },
    input: toAgent,
    grants: grantsFor(request),
    signal: killTimer.signal,
    askToEnd() {
      if (!session.ending) progress.cancel?.();
      return progress.isCancelled === true;
    },
    onOutput: (text, stream) => {
      if (stream === 'stderr') return stderr.add(text);
      fromAgent.write(text);
      if (!progress.hasAnswered) stdout.add(text);
    },
  }).finally(() => fromAgent.end());
  await conversation;
  session.endLine();

  // How an agent exits once its input is closed says nothing of its work.
  if (progress.isCancelled) session.ending = undefined;
  const error = cliError(
    request,
    session.ending ? { exitCode: 0 } : result,
    session,
    lastLines(mask(stderr.text), 20),
  );
  const said = [progress.hasAnswered ? '' : stdout.text, stderr.text].flatMap((text) =>
    lastLines(mask(text), 20),
  );
  if (error && said.length > 0) request.write(`${said.join('\n')}\n`);
  const doubt = progress.hasAnswered
    ? ''
    : ' It never answered in the Agent Client Protocol, so check its command.';
  return {
    finalText: mask(session.finalText.text),
    usage: session.usage,
    error: error && { ...error, message: error.message + doubt },
    denials: [...session.denials],
    refusals: result.refusals,
  };
}

async function converse(
  agent: ClientContext,
  { cwd, prompt, agent: { model } }: AgentRequest,
  session: Session,
  progress: Progress,
): Promise<void> {
  const { authMethods = [] } = await agent.request(methods.agent.initialize, {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'ralph', version },
  });
  progress.hasAnswered = true;
  const { sessionId, configOptions } = await withLogin(agent, authMethods, () =>
    agent.request(methods.agent.session.new, { cwd, mcpServers: [] }),
  );
  progress.cancel = (): void => {
    progress.isCancelled = true;
    // The agent may have gone already.
    agent.notify(methods.agent.session.cancel, { sessionId }).catch(() => undefined);
  };
  const option = configOptions?.find(({ category }) => category === 'model');
  if (model && option)
    await agent.request(methods.agent.session.setConfigOption, {
      sessionId,
      configId: option.id,
      value: model,
    });
  else if (model) session.note('This agent takes no model over ACP. Name the model in its command.');

  const answer = await withLogin(agent, authMethods, () =>
    agent.request(methods.agent.session.prompt, { sessionId, prompt: [{ type: 'text', text: prompt }] }),
  );
  session.usage = { ...session.usage, ...withUsage.parse(answer).usage };
  // Some agents report an error as their only words.
  const words = session.finalText.text.trim();
  const error =
    words.length < 500 && isNotice(words) && !readVerdict(words, prompt).says
      ? classifyLines([words])
      : undefined;
  session.finish(
    answer.stopReason === 'end_turn' ? error : classify(`It stopped early (${answer.stopReason}).`),
  );
}
