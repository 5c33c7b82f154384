/** The language features, through `ralph lsp --stdio` as another editor would start it. */
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import type {
  CodeLens,
  CompletionItem,
  DocumentLink,
  DocumentSymbol,
  Location,
  Range,
  WorkspaceEdit,
} from 'vscode-languageserver/node';
import { LspClient } from '../support/lsp';
import { CLI, exits, jsonPrd, prd, sandbox } from '../support/sandbox';

const SHOP = prd('Cart', 'Tax\n**Depends on:** US-001\n**Spec:** specs/tax.md');

async function open(name: string, text: string, files: Record<string, string> = {}) {
  const box = sandbox({ [name]: text, 'specs/tax.md': 'Ten percent.', ...files });
  const client = await LspClient.start({ args: [CLI, 'lsp', '--stdio'], root: box.root });
  onTestFinished(() => client.stop());
  await client.open(name, text);
  const completions = async (after: string) =>
    Object.fromEntries(
      (await client.ask<CompletionItem[]>('completion', name, after)).map(({ label, textEdit }) => [
        label,
        textEdit?.newText,
      ]),
    );
  const hover = async (after: string) =>
    (await client.ask<{ contents: { value: string } }>('hover', name, after)).contents.value;
  return { box, client, completions, hover };
}

test('outline, folding and links', async () => {
  const { client } = await open('prd.md', SHOP);
  const symbols = await client.ask<DocumentSymbol[]>('documentSymbol', 'prd.md');
  expect(symbols.map(({ name, children }) => [name, children?.[0]?.name])).toEqual([
    ['US-001: Cart', 'It writes its own file'],
    ['US-002: Tax', 'It writes its own file'],
  ]);
  expect(await client.ask('foldingRange', 'prd.md')).toEqual([
    { startLine: 2, endLine: 4 },
    { startLine: 6, endLine: 10 },
  ]);
  expect((await client.ask<DocumentLink[]>('documentLink', 'prd.md')).map(({ target }) => target)).toEqual([
    client.uriOf('specs/tax.md'),
  ]);
});

test('definition, references and rename follow an ID', async () => {
  const { client } = await open('prd.md', SHOP);
  expect((await client.ask<Location>('definition', 'prd.md', ':** US-0')).range.start).toEqual({
    line: 2,
    character: 8,
  });
  const references = await client.ask<Location[]>('references', 'prd.md', 'US-0', {
    context: { includeDeclaration: true },
  });
  expect(references.map(({ range }) => range.start.line)).toEqual([2, 7]);

  const rename = (newName: string) => client.ask<WorkspaceEdit>('rename', 'prd.md', 'US-0', { newName });
  await expect(rename('us-002')).rejects.toThrow('Another story');
  await expect(rename('my cart')).rejects.toThrow('would not read');
  await client.apply('prd.md', { title: '', edit: await rename('CART-7') });
  expect(client.textOf('prd.md')).toBe(SHOP.replaceAll('US-001', 'CART-7'));
});

test('completion in Markdown', async () => {
  const { completions } = await open('prd.md', `${SHOP}\n###`);
  expect(await completions('specs/tax.md\n\n- [ ] It writes its own file\n\n###')).toEqual({
    'New story US-003': '### [ ] US-003: ${1:Title}\n\n**Acceptance Criteria:**\n\n- [ ] ${2:Criterion}',
  });
  expect(await completions('**Depends on:** US')).toEqual({ 'US-001': 'US-001' });
});

test('completion in JSON', async () => {
  const { completions } = await open('prd.json', jsonPrd(['Cart', { dependsOn: [''], '': 1 }]));
  expect(await completions('"dependsOn": [\n        "')).toEqual({ 'US-001': '"US-001"' });
  const fields = await completions('],\n      "dependsOn": [\n        ""\n      ],\n      "'.slice(2));
  expect(fields).toHaveProperty('humanReview');
  expect(fields).not.toHaveProperty('title');
  expect((await completions('    },'))['New story US-003']).toMatch(
    /^\{\n {2}"id": "US-003",\n {2}"title": "\$\{1:Title\}"[^]*\},$/,
  );
});

test('hover and CodeLens follow a run, and show its text as text', async () => {
  const { box, client, hover } = await open('prd.md', SHOP.replace('Cart', '<img src=x> [go](command:evil)'));
  const lenses = async () =>
    (await client.ask<CodeLens[]>('codeLens', 'prd.md')).map(({ command }) => command?.title);
  expect(await lenses()).toEqual(['Run', 'More…', 'Waits for US-001', 'More…']);

  box.agent('echo "FAILURE: see ![x](https://example.com/x.png)"');
  await exits(1, box.run('--max-attempts', '1'));
  expect((await lenses()).slice(0, 2)).toEqual(['Failed', 'Retry']);
  expect(await hover('US-0')).toContain('&lt;img src=x&gt; \\[go\\](command\u200b:evil)');
  expect(await hover('US-0')).toContain(
    'Last failure: The agent reported FAILURE: see !\\[x\\](https:\u200b/',
  );
  expect(await hover('US-002: T')).toContain('Depends on US-001 (failed)');
});

test('a missing spec can be created, and each diagnostic links to its rule', async () => {
  const { client } = await open('prd.md', SHOP.replace('tax.md', 'vat.md'));
  const [problem] = (await client.diagnostics('prd.md')) ?? [];
  expect(problem?.codeDescription?.href).toMatch(/docs\/rules\.md#missing-spec-file$/);
  const [fix] = await client.codeActions('prd.md', problem?.range as Range);
  expect(fix?.edit?.documentChanges).toMatchObject([{ kind: 'create', uri: client.uriOf('specs/vat.md') }]);
});

test('a Markdown PRD says when its state is in a JSON twin', async () => {
  const { client } = await open('tasks/prd-shop.md', SHOP, { 'prd.json': jsonPrd(['Cart', 'Tax']) });
  await expect.poll(() => client.diagnostics('tasks/prd-shop.md')).toMatchObject([{ code: 'json-twin' }]);
});

test("CodeLens comes back when a Markdown PRD's twin is deleted", async () => {
  const { client } = await open('prd.md', SHOP, { 'prd.json': jsonPrd(['Cart', 'Tax']) });
  await expect.poll(() => client.diagnostics('prd.md')).toMatchObject([{ code: 'json-twin' }]);
  expect(await client.ask('codeLens', 'prd.md')).toBeNull();
  let refreshes = 0;
  client.connection.onRequest('workspace/codeLens/refresh', () => void refreshes++);
  const uri = client.uriOf('prd.json');
  rmSync(new URL(uri));
  await client.notify('workspace/didChangeWatchedFiles', { changes: [{ uri, type: 3 }] });
  await expect.poll(() => refreshes).toBeGreaterThan(0);
  expect(await client.ask('codeLens', 'prd.md')).toContainEqual(
    expect.objectContaining({ command: expect.objectContaining({ title: 'Run' }) }),
  );
});

test('a deleted twin is forgotten at the next edit, also in an editor that watches no files', async () => {
  const { client } = await open('prd.md', SHOP, { 'prd.json': jsonPrd(['Cart', 'Tax']) });
  await expect.poll(() => client.diagnostics('prd.md')).toMatchObject([{ code: 'json-twin' }]);
  rmSync(new URL(client.uriOf('prd.json')));
  await client.replace('prd.md', '\n', '\n\n');
  expect(await client.diagnostics('prd.md')).toEqual([]);
});

test.each([
  ['prd.md', () => 'x'.repeat(11 * 1024 * 1024)],
  ['prd.md', () => '### [ ] US-1: A\n'.repeat(10_001)],
  ['prd.md', () => `${'>'.repeat(200)} US-1`],
  ['prd.json', () => `{"userStories":${'['.repeat(100_000)}`],
])('%s past a limit is refused, and the server lives on', async (name, huge) => {
  const { client } = await open(name, huge());
  expect(await client.diagnostics(name)).toMatchObject([{ code: 'too-large' }]);
  await client.open('.ralph/prd.md', prd('Cart'));
  expect(await client.diagnostics('.ralph/prd.md')).toEqual([]);
});
