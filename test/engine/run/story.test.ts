/** Done means verified: what earns a tick, and what a tick changes. */
import { expect, test } from 'vitest';
import { config, exits, jsonPrd, prd, sandbox, WRITES_FILE } from '../../support/sandbox';

test('each story becomes one commit with its code, its tick and its progress entry', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(
    `${WRITES_FILE}; git add -A; git commit -qm "The agent's own"; echo more > "$RALPH_STORY_ID.more"`,
  );
  const output = await exits(0, box.run('--check', 'true'));
  expect(output.trimEnd().split('\n').at(-1)).toBe('<promise>COMPLETE</promise>');
  expect(box.subjects()).toEqual(['feat(US-001): Cart', 'feat(US-002): Tax']);
  expect(box.filesOf()).toEqual(['US-002.more', 'US-002.txt', 'prd.md', 'progress.txt']);
  expect(box.git('log', '-1', '--format=%(trailers)')).toMatch(/Ralph-Story: US-002\nRalph-Agent: command/);
  expect(box.status()).toBe('');
});

test.each([
  ['changes nothing', 'true'],
  ['only ticks the PRD', `sed 's/\\[ \\]/[x]/' prd.md > "$SCRATCH/ticked"; cp "$SCRATCH/ticked" prd.md`],
  ['breaks the checks', 'touch broken'],
  ['exits with an error', 'touch work; exit 1'],
  ['says FAILURE', 'touch work; echo "FAILURE: no luck"'],
])('an agent that %s gets no tick, and the run goes on', async (_, script) => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  box.agent(`if [ $RALPH_STORY_ID = US-001 ]; then ${script}; else ${WRITES_FILE}; fi`);
  const output = await exits(1, box.run('--check', 'test ! -e broken', '--max-attempts', '2'));
  expect(output).not.toContain('<promise>');
  expect(await box.states()).toEqual(['failed', 'done']);
  expect(box.calls()).toEqual(['build US-001', 'build US-001', 'build US-002']);
  expect(box.subjects()).toEqual(['feat(US-002): Tax']);
  expect(box.status()).toBe('');
  const touched = /touch (\w+)/.exec(script)?.[1];
  expect(box.refs('refs/ralph/kept').map((ref) => box.filesOf(ref))).toEqual(touched ? [[touched]] : []);
});

test('SUCCESS without a change is left for a person', async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent('echo SUCCESS');
  await exits(3, box.run());
  expect(await box.states()).toEqual(['needs-review']);
});

test("a retry gets the failed check's output, and the tree as it was left", async () => {
  const box = sandbox({ 'prd.md': prd('Cart') });
  box.agent('if [ -e half ]; then rm broken; else touch half broken; fi');
  await exits(0, box.run('--check', 'test ! -e broken || { echo "expected $((2+2))"; false; }'));
  expect(box.prompts().map((prompt) => prompt.includes('expected 4'))).toEqual([false, true]);
  expect(box.filesOf()).toContain('half');
});

test('a JSON sequence ends at its first failure and notes the reason; a new run tries again', async () => {
  const box = sandbox({ 'prd.json': jsonPrd([{ priority: 2 }, { priority: 1, notes: '' }]) });
  box.agent('echo "FAILURE: no database"');
  await exits(1, box.run('--max-attempts', '1'));
  expect(box.calls()).toEqual(['build US-002']);
  expect(JSON.parse(box.read('prd.json')).userStories[1].notes).toContain('no database');
  box.agent(WRITES_FILE);
  await exits(0, box.run());
});

test('two failures in a row end a run, and a dependent story is blocked', async () => {
  const box = sandbox({ 'prd.md': prd('A', 'B\n**Depends on:** US-001', 'C', 'D') });
  box.agent('exit 1');
  await exits(1, box.run('--max-attempts', '1'));
  expect(await box.states()).toEqual(['failed', 'blocked', 'failed', 'pending']);
});

const json = (indent: string | number) => JSON.stringify(JSON.parse(jsonPrd(['Cart', 'Tax'])), null, indent);

test.each([
  ['prd.md', 'a BOM and CRLF', `\uFEFF${prd('Cart', 'Tax').replaceAll('\n', '\r\n')}`, 'utf8'],
  ['prd.md', 'UTF-16', `\uFEFF${prd('Cart', 'Tax')}`, 'utf16le'],
  ['prd.json', 'tabs, a BOM and CRLF', `\uFEFF${json('\t').replaceAll('\n', '\r\n')}`, 'utf8'],
  ['prd.json', 'four spaces', json(4), 'utf8'],
] as const)('a tick in %s with %s changes only its own bytes', async (name, _, text, encoding) => {
  const box = sandbox({ [name]: Buffer.from(text, encoding) });
  await exits(0, box.run('--story', 'US-001'));
  const ticked =
    name === 'prd.md' ? text.replace('[ ]', '[x]').replace('[ ]', '[x]') : text.replace('false', 'true');
  expect(box.bytes(name)).toEqual(Buffer.from(ticked, encoding));
});

test('a project with no tests yet runs to the end, and its first test script counts at once', async () => {
  const placeholder = { scripts: { test: 'echo "Error: no test specified" && exit 1' } };
  const box = sandbox({ 'prd.md': prd('Cart', 'Tests'), 'package.json': JSON.stringify(placeholder) });
  box.agent(
    `${WRITES_FILE}; [ $RALPH_STORY_ID = US-001 ] || echo '{"scripts":{"test":"true"}}' > package.json`,
  );
  expect(await exits(0, box.run())).toContain('no checks');
  expect(box.events('storyDone')).toMatchObject([{ unchecked: true }, { unchecked: false }]);
});

test.each([
  ['in its title', 'head -1 "$1" | sed "s/^[^:]*://" | grep -q "[A-Z]"', 'feat(US-001): add cart'],
  ['anywhere', 'grep -q "[A-Z]" "$1"', 'feat(us-001): add cart'],
])('a commit-msg hook that refuses capitals %s is satisfied', async (_, finds, subject) => {
  const box = sandbox({ 'prd.md': prd('Add Cart') });
  box.hook('commit-msg', `! { ${finds}; }`);
  await exits(0, box.run());
  expect(box.subjects()).toEqual([subject]);
});

test.each([
  ['stop', 2, []],
  ['require', 0, ['fixed']],
  ['ignore', 0, []],
])('a check that fails already, with baseline %s', async (baseline, code, made) => {
  const box = sandbox({ 'prd.md': prd('Cart'), ...config({ baseline, checks: ['test -e fixed'] }) });
  box.agent(`${WRITES_FILE}; case "$PROMPT" in *"fails already"*) touch fixed;; esac`);
  await exits(code, box.run());
  expect(['fixed'].filter(box.exists)).toEqual(made);
});

test('--no-commit ticks and leaves the work in the tree', async () => {
  const box = sandbox({ 'prd.md': prd('Cart', 'Tax') });
  await exits(0, box.run('--no-commit'));
  expect([box.subjects(), await box.states()]).toEqual([[], ['done', 'done']]);
  expect(box.status()).toContain('US-001.txt');
});

test.each(['Pacific/Kiritimati', 'Pacific/Pago_Pago'])(
  "a progress entry has the person's date, in %s",
  async (timeZone) => {
    const box = sandbox({ 'prd.md': prd('Cart') });
    box.env.TZ = timeZone;
    const today = () => new Date().toLocaleDateString('en-CA', { timeZone });
    const before = today();
    await exits(0, box.run());
    expect([before, today()]).toContain(/^## (\S+) - US-001/m.exec(box.read('progress.txt'))?.[1]);
  },
);
