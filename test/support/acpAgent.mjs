// An ACP agent that acts out the scene named in its first argument, and logs what it is sent.
import { appendFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [scene] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (fields) => send({ method: 'session/update', params: { sessionId: 's', update: fields } });
const say = (text, messageId) =>
  update({ sessionUpdate: 'agent_message_chunk', messageId, content: { type: 'text', text } });
const authMethods = [
  { id: 'oauth', name: 'Log in with a browser' },
  { id: 'key', name: 'Use a key' },
];
let [isLoggedIn, turn] = [!scene.startsWith('login'), undefined];
const endTurn = (stopReason = 'end_turn') => send({ id: turn, result: { stopReason } });

function prompt() {
  if (process.env.RALPH_ROLE === 'review') {
    const options = ['allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
    const toolCall = { toolCallId: '1', title: 'Look at cart.txt' };
    return send({
      id: 'ask',
      method: 'session/request_permission',
      params: { sessionId: 's', toolCall, options },
    });
  }
  writeFileSync('cart.txt', '');
  if (scene === 'hangs') return;
  say('I have tried.', 'first');
  for (const piece of scene === 'fails' ? ['FAIL', 'URE: no tax rate'] : ['SUCCESS']) say(piece, 'second');
  endTurn();
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method)
    appendFileSync(`${process.env.SCRATCH}/acp.log`, `${method} ${params.methodId ?? ''}`.trim() + '\n');
  if (method === 'initialize') send({ id, result: { protocolVersion: 1, authMethods } });
  else if (method === 'authenticate') {
    isLoggedIn = scene === 'login';
    send({ id, result: {} });
  } else if (method === 'session/new')
    send(
      isLoggedIn ? { id, result: { sessionId: 's' } } : { id, error: { code: -32000, message: 'Log in' } },
    );
  else if (method === 'session/prompt') {
    turn = id;
    prompt();
  } else if (method === 'session/cancel') endTurn('cancelled');
  else if (id === 'ask') {
    say(
      JSON.stringify({
        approved: result.outcome.optionId === 'allow_once',
        feedback: 'Seen',
        criteria: [{ criterion: 'a', met: true, evidence: 'cart.txt' }],
      }),
    );
    endTurn();
  }
}
