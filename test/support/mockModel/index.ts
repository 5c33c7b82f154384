import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { readAnthropic } from './anthropic';
import { readGemini } from './gemini';
import { readOpenAi } from './openai';
import type { Exchange, Reply, Script, Step } from './types';

export type { Failure, Script, Step } from './types';

export interface MockModel {
  url: string;
  /** The user text of each conversation's first request. A request that is retried counts again. */
  prompts: string[];
  close(): Promise<void>;
}

const AFTER_THE_SCRIPT: Step = { text: 'Done.' };

async function readExchange(request: IncomingMessage): Promise<Exchange | undefined> {
  if (request.method !== 'POST') return undefined;
  const [path = ''] = (request.url ?? '').split('?');
  if (path.endsWith('/messages')) return readAnthropic(await json(request));
  if (path.endsWith('/responses')) return readOpenAi(await json(request));
  if (/generateContent$/i.test(path)) return readGemini(await json(request), path.includes(':stream'));
  return undefined;
}

/** Gives no reply for a step that hangs. */
function play(exchange: Exchange, script: Script): Reply | undefined {
  // The request itself shows how far its conversation is, so agents can share one mock.
  const steps = typeof script === 'function' ? script(exchange.prompt) : script;
  const step = steps[exchange.finishedToolCalls] ?? AFTER_THE_SCRIPT;
  if ('fail' in step) return step.fail === 'hang' ? undefined : exchange.refuse(step.fail);
  return exchange.answer(step.text, 'write' in step || 'shell' in step || 'tool' in step ? step : undefined);
}

function send(response: ServerResponse, reply: Reply): void {
  if ('json' in reply) {
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    response.end(JSON.stringify(reply.json));
    return;
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of reply.events) {
    if ('type' in event) response.write(`event: ${String(event.type)}\n`);
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/** Serves a script to real agent CLIs. A script function is called for each step, not once. */
export async function startMockModel(script: Script): Promise<MockModel> {
  const prompts: string[] = [];

  async function replyTo(request: IncomingMessage): Promise<Reply | undefined> {
    const exchange = await readExchange(request);
    if (!exchange) return { status: 404, json: { error: { message: 'The mock does not serve this.' } } };
    // CLIs ask for titles and summaries on the side, and offer no tools for those.
    if (exchange.toolNames.length === 0) return exchange.answer('Untitled');
    if (exchange.finishedToolCalls === 0) prompts.push(exchange.prompt);
    return play(exchange, script);
  }

  const server = createServer((request, response) => {
    replyTo(request).then(
      (reply) => reply && send(response, reply),
      (error) => send(response, { status: 400, json: { error: { message: `The mock failed: ${error}` } } }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    prompts,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
}
