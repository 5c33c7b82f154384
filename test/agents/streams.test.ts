/** Stand-ins that print what each CLI's documentation says, for the cases that no real CLI here can show. */
import { expect, test } from 'vitest';
import { classify } from '../../src/agents/errors';
import { resetTimeIn } from '../../src/agents/resetTime';
import { exits, prd, type Sandbox, sandbox } from '../support/sandbox';

function standIn(box: Sandbox, program: string, events: object[], after = '') {
  const lines = events.map((event) => JSON.stringify(event)).join('\n');
  box.write(
    `../bin/${program}`,
    `#!/bin/sh\necho "$*" > "$SCRATCH/args"; cat > /dev/null; echo x > work.txt\ncat <<'END'\n${lines}\nEND\n${after}`,
    0o755,
  );
}

const says = (text: string) => ({ type: 'assistant', message: { content: [{ type: 'text', text }] } });
const DONE = { type: 'result', subtype: 'success', is_error: false };

test('Cursor: a denied command is no failure, and a CLI that never exits is ended', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  const call = (subtype: string, result?: object) => ({
    type: 'tool_call',
    subtype,
    tool_call: { shellToolCall: { args: { command: 'rm -r x' }, result } },
  });
  standIn(
    box,
    'cursor-agent',
    [call('started'), call('completed', { rejected: {} }), says('SUCCESS'), DONE],
    'sleep 300',
  );
  expect(await exits(0, box.ralph('run', '--agent', 'cursor', '--model', 'fast'))).toMatch(
    /shell rm -r x\s+Denied/,
  );
  expect(box.read('../args')).toBe('-p --output-format stream-json --trust --force --model fast\n');
  expect(box.processes()).toEqual([]);
});

test('Amp: the model is its mode, and an error result fails the attempt', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  standIn(box, 'amp', [
    { type: 'result', subtype: 'error_during_execution', is_error: true, error: 'It broke' },
  ]);
  expect(
    await exits(1, box.start(['run', '--max-attempts', '1'], { env: { MODEL: 'high' } }).result),
  ).toContain('It broke');
  expect(box.read('../args')).toContain('--mode high');
});

test("the cost budget is passed on, and ends the run; a tool's output is never an error", async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  const output = {
    type: 'user',
    message: { content: [{ type: 'tool_result', content: "API Error: 429 You've hit your usage limit" }] },
  };
  standIn(box, 'claude', [output, { ...DONE, total_cost_usd: 2 }]);
  expect(await exits(3, box.ralph('run', '--max-cost', '1.5'))).toContain('limit of $1.5');
  expect(box.read('../args')).toContain('--max-budget-usd 1.5');
  expect(await box.states()).toEqual(['done', 'pending']);
});

test.each([
  ['npm error 404 express-rate-limit@99 is not in this registry', 'other'],
  ['at Object.<anonymous> (src/quota.js:429:401)', 'other'],
  ['FAIL login form shows "unauthorized"', 'other'],
  ['Cannot connect to API: Unable to connect. Is the computer able to access the url?', 'outage'],
  ['Could not connect to local model provider at http://127.0.0.1:1', 'outage'],
  ['Connection failed: error sending request', 'outage'],
  ['Error while reading the server response', 'outage'],
  ['request timed out', 'outage'],
  ['Your access token could not be refreshed. Please log out and sign in again.', 'login'],
  ['You hit your spend cap set by the owner of your workspace.', 'billing'],
  ['To use Codex with your ChatGPT plan, upgrade to Plus', 'billing'],
  ['exceeded retry limit, last status: 429 Too Many Requests', 'usage-limit'],
  ['unexpected status 401 Unauthorized', 'login'],
  ['Selected model is at capacity.', 'outage'],
  ['Prompt is too long', 'context'],
])('%j is of class %s', (text, expected) => {
  expect(classify(text).class).toBe(expected);
});

test.each([
  ['resets 10:05pm (Asia/Tokyo)', '2026-03-01T13:05:00Z'],
  ['resets 2am (UTC)', '2026-03-02T02:00:00Z'],
  ['resets Mar 4, 11:09am (UTC)', '2026-03-04T11:09:00Z'],
  ['try again in 5 days 22 hours 11 minutes', '2026-03-07T10:11:00Z'],
  ['reset after 2h0m0s', '2026-03-01T14:00:00Z'],
])('a limit that %s ends at %s', (text, expected) => {
  expect(resetTimeIn(text, Date.parse('2026-03-01T12:00:00Z'))).toBe(Date.parse(expected));
});

test('a field of an unexpected shape is passed over, and the rest of its event counts', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  standIn(box, 'claude', [
    { type: 'assistant', message: { content: [null, { type: 'text', text: 'FAILURE: no luck' }] } },
    { type: 'from_the_future', message: 7 },
    { ...DONE, usage: 'none', total_cost_usd: 0.5 },
  ]);
  expect(await exits(1, box.ralph('run', '--max-attempts', '1'))).toMatch(/FAILURE: no luck[^]*\$0\.50/);
});

const calls = { type: 'assistant', message: { content: [{ type: 'tool_use', name: 'TodoWrite' }] } };

test.each([
  ['a tool call', [says('First the helper.'), calls, DONE], 1],
  ['the limit of one answer', [says('Now I will'), { ...DONE, stop_reason: 'max_tokens' }], 1],
  ['a tool call after its verdict', [says('SUCCESS'), calls, DONE], 0],
  ['words after its last tool call', [calls, says('All done.'), DONE], 0],
])('a turn that ends on %s', async (_, events, code) => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  standIn(box, 'claude', events);
  expect((await exits(code, box.ralph('run', '--max-attempts', '1'))).includes('cut short')).toBe(code === 1);
});
