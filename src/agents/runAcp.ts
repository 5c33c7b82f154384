/** Runs any agent that speaks the Agent Client Protocol. */
import {
  client,
  type ClientContext,
  methods,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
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

const NEEDS_LOGIN = -32000;
const EXIT_GRACE_MS = 1000;
const READS = ['read', 'search', 'think'];
// Token counts are not in the stable protocol yet, but agents send them.
const withUsage = lenient({ usage: lenient({ inputTokens: z.number(), outputTokens: z.number() }) });

export async function runAcp(
  request: AgentRequest,
  command: string,
  killTimer: KillTimer,
): Promise<AgentResult> {
  const { mask = (text: string): string => text } = request;
  const [toAgent, fromAgent] = [new PassThrough(), new PassThrough()];
  const session = new Session(request, () => {
    toAgent.end();
    killTimer.after(EXIT_GRACE_MS);
  });
  const stderr = new Tail(8000);
  const stdout = new Tail(2000);
  const progress = { hasAnswered: false };

  const conversation = client({ name: 'ralph' })
    .onRequest(methods.client.session.requestPermission, ({ params }) => decide(request, session, params))
    .onNotification(methods.client.session.update, ({ params }) => readUpdate(params.update, session, mask))
    .connectWith(
      ndJsonStream(Writable.toWeb(toAgent), Readable.toWeb(fromAgent) as ReadableStream<Uint8Array>),
      (agent) => converse(agent, request, session, () => (progress.hasAnswered = true)),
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
    onOutput: (text, stream) => {
      if (stream === 'stderr') return stderr.add(text);
      fromAgent.write(text);
      if (!progress.hasAnswered) stdout.add(text);
    },
  }).finally(() => fromAgent.end());
  await conversation;
  session.endLine();

  // How an agent exits once its input is closed says nothing of its work.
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
  };
}

async function converse(
  agent: ClientContext,
  { cwd, prompt, agent: { model } }: AgentRequest,
  session: Session,
  onAnswer: () => void,
): Promise<void> {
  await agent.request(methods.agent.initialize, {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'ralph', version },
  });
  onAnswer();
  const { sessionId, configOptions } = await agent.request(methods.agent.session.new, {
    cwd,
    mcpServers: [],
  });
  const option = configOptions?.find(({ category }) => category === 'model');
  if (model && option)
    await agent.request(methods.agent.session.setConfigOption, {
      sessionId,
      configId: option.id,
      value: model,
    });
  else if (model) session.note('This agent takes no model over ACP. Name the model in its command.');

  const answer = await agent.request(methods.agent.session.prompt, {
    sessionId,
    prompt: [{ type: 'text', text: prompt }],
  });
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

/** Nobody is there to ask. No answer is "always", which the agent would remember for the user's own sessions. */
function decide(
  { access }: AgentRequest,
  session: Session,
  { toolCall, options }: RequestPermissionRequest,
): RequestPermissionResponse {
  const isAllowed = access !== 'read-only' || READS.includes(toolCall.kind ?? '');
  const option = options.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'));
  if (isAllowed && option) session.tool(toolCall.kind ?? 'tool', toolCall.title);
  else session.denied(toolCall.title ?? 'a tool');
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}

function readUpdate(update: SessionUpdate, session: Session, mask: (text: string) => string): void {
  if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
    session.sayMore(update.content.text);
  else if (update.sessionUpdate === 'tool_call') session.tool(update.kind ?? 'tool', mask(update.title));
  else if (update.sessionUpdate === 'tool_call_update' && update.status !== 'in_progress') {
    for (const part of update.content ?? [])
      if (part.type === 'content' && part.content.type === 'text')
        session.toolOutput(mask(part.content.text));
  } else if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD')
    session.usage.costUsd = update.cost.amount;
}
