import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bundleServer, type ClientOptions, LspClient } from '../support/lsp';
import { folderWith, writeFiles } from '../workspace/folder';

const SLOPPY = '## [] US001 - Title';
const SLOPPY_RULES = ['heading-level', 'checkbox-format', 'id-format', 'id-separator'];
const TWINS = '- [ ] T1: One\n- [ ] T1: Two\n';

const bundleFolder = mkdtempSync(join(tmpdir(), 'ralph-server-'));
let bundle: string;
beforeAll(async () => {
  bundle = await bundleServer(bundleFolder);
}, 60_000);
afterAll(() => rmSync(bundleFolder, { recursive: true }));

async function start(root = folderWith(), options: Partial<ClientOptions> = {}): Promise<LspClient> {
  const client = await LspClient.start({ args: [bundle, '--stdio'], root, ...options });
  onTestFinished(() => client.stop());
  return client;
}

/** Without the advice, which these tiny PRDs all get. */
async function faultsIn(client: LspClient, name: string) {
  return (await client.diagnostics(name))?.filter(({ severity }) => severity !== 3);
}

async function rulesIn(client: LspClient, name: string): Promise<unknown[] | undefined> {
  return (await faultsIn(client, name))?.map(({ code }) => code);
}

async function applyFix(client: LspClient, name: string, rule: string): Promise<void> {
  const diagnostic = (await client.diagnostics(name))?.find(({ code }) => code === rule);
  const actions = diagnostic ? await client.codeActions(name, diagnostic.range) : [];
  const action = actions.find(({ diagnostics }) => diagnostics?.[0]?.code === rule);
  if (!action) throw new Error(`No fix for ${rule} in ${client.textOf(name)}`);
  await client.apply(name, action);
}

function orders<T>(items: T[]): T[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item, index) => orders(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}

describe('diagnostics', () => {
  test('follow the text, and go when it closes', async () => {
    const client = await start();
    await client.open('prd.md', '### [ ] US-001: One\n### [ ] US-002: Two\n');
    expect(await faultsIn(client, 'prd.md')).toEqual([]);

    await client.replace('prd.md', 'US-002', 'US-001');
    const idOn = (line: number): object => ({ start: { line, character: 8 }, end: { line, character: 14 } });
    expect(await faultsIn(client, 'prd.md')).toMatchObject([
      {
        source: 'ralph',
        code: 'duplicate-id',
        severity: 1,
        range: idOn(1),
        relatedInformation: [{ location: { uri: client.uriOf('prd.md'), range: idOn(0) } }],
      },
    ]);

    await client.notify('textDocument/didClose', { textDocument: { uri: client.uriOf('prd.md') } });
    expect(await faultsIn(client, 'prd.md')).toEqual([]);
  });

  test('never appear on files that are no PRDs', async () => {
    const client = await start();
    const files = {
      'README.md': `# Tool\n\n## To do\n${TWINS}`,
      'docs/prds/README.md': TWINS,
      'docs/format.md': `\`\`\`\n${SLOPPY}\n\`\`\`\n`,
      'progress.md': '## [x] US-001: One\n## [x] US-001: One, again\n',
      'progress.txt': SLOPPY,
      'config/prd.json': '{ "env": "prd", "alerts": [{ "name": "cpu", "status": "active" }] }',
      'prd.json': '{ "host": "example.test" "port": 1 }',
      'report.json': '{ "passes": [], "failures": [] ',
      'notes/prd-ideas.md': '# Ideas\n\nProse.\n',
      '.ralph/archive/old/prd.md': SLOPPY,
    };
    for (const [name, text] of Object.entries(files)) {
      await client.open(name, text);
      expect(await faultsIn(client, name), name).toBeUndefined();
    }
  });

  test('show no-stories only for a near miss', async () => {
    const client = await start();
    await client.open('prd.md', '');
    await client.open('.ralph/prd.md', '# Search\n\nProse.\n');
    await client.open('prd.json', '{ "work": [{ "title": "One", "passes": false }] }');
    expect(await rulesIn(client, 'prd.md')).toEqual([]);
    expect(await rulesIn(client, '.ralph/prd.md')).toEqual([]);
    expect(await rulesIn(client, 'prd.json')).toEqual(['no-stories']);
  });

  test('know a PRD by its content, also while an edit breaks it', async () => {
    const client = await start();
    await client.open('untitled:Untitled-1', SLOPPY);
    expect(await rulesIn(client, 'untitled:Untitled-1')).toEqual(SLOPPY_RULES);

    await client.open('plan.md', '### [ ] US-001: One\n');
    await client.replace('plan.md', 'US-001: ', '');
    expect(await rulesIn(client, 'plan.md')).toEqual(['id-missing']);

    await client.open('work.json', '{"stories": [{"title": "A", "steps": ["b"], "passes": false}]}');
    await client.replace('work.json', 'false', 'fals');
    expect(await rulesIn(client, 'work.json')).toEqual(['json-syntax']);
  });
});

describe('quick fixes', () => {
  test.each(['\n', '\r\n'])('repair a heading in any order, with %j line endings', async (eol) => {
    const client = await start();
    const around = (heading: string): string => ['# 🍋 Recipes', '', heading, '- [ ] It works', ''].join(eol);
    for (const [index, order] of orders(SLOPPY_RULES).entries()) {
      const name = `tasks/prd-${index}.md`;
      await client.open(name, around(SLOPPY));
      for (const rule of order) await applyFix(client, name, rule);
      expect(client.textOf(name), order.join()).toBe(around('### [ ] US-001: Title'));
      expect(await rulesIn(client, name)).toEqual([]);
    }
  });

  test('land right in JSONC whose file has a BOM', async () => {
    const text = '{ // plan\r\n\t"userStories": [{ "title": "🍋", "passes": "false" }]\r\n}\r\n';
    const client = await start(folderWith({ 'prd.jsonc': `\uFEFF${text}` }));
    await client.open('prd.jsonc', text, 'jsonc');
    await applyFix(client, 'prd.jsonc', 'field-type');
    expect(client.textOf('prd.jsonc')).toBe(text.replace('"false"', 'false'));
  });

  test('are offered only at the cursor, and all at once on request', async () => {
    const client = await start();
    await client.open('prd.md', `${SLOPPY}\r\n`);
    const cursor = { start: { line: 0, character: 8 }, end: { line: 0, character: 8 } };
    expect(await client.codeActions('prd.md', cursor)).toMatchObject([
      { title: 'Add a criterion' },
      { title: 'Change to US-001' },
    ]);
    for (const action of await client.codeActions('prd.md', cursor, ['source.fixAll'])) {
      await client.apply('prd.md', action);
    }
    expect(client.textOf('prd.md')).toBe('### [ ] US-001: Title\r\n');
  });
});

describe('settings', () => {
  const CONFIG = '.ralph/config.json';
  const configWith = (severity: string): Record<string, string> => ({
    [CONFIG]: JSON.stringify({ rules: { 'heading-level': severity } }),
  });

  test.each([true, false])('severities follow the config (in a workspace: %s)', async (hasWorkspace) => {
    const root = folderWith(configWith('error'));
    const client = await start(root, { hasWorkspace });
    const severities = async (): Promise<unknown> =>
      (await faultsIn(client, '.ralph/prd.md'))?.map(({ severity }) => severity);
    const uri = client.uriOf(CONFIG);
    await client.open('.ralph/prd.md', '## [ ] US-001: One\n');
    expect(await severities()).toEqual([1]);

    writeFiles(root, configWith('off'));
    await client.notify('workspace/didChangeWatchedFiles', { changes: [{ uri, type: 2 }] });
    expect(await severities()).toEqual([]);

    writeFiles(root, { [CONFIG]: '{ broken' });
    await client.open(CONFIG, '{ broken');
    await client.notify('textDocument/didSave', { textDocument: { uri } });
    expect(await severities()).toEqual([2]);
  });

  test('extra locations come at the start and can change', async () => {
    const client = await start(folderWith(), { prdLocations: ['work/*.md'] });
    await client.open('work/a.md', TWINS);
    await client.open('TODO.md', TWINS);
    expect(await rulesIn(client, 'work/a.md')).toEqual(['duplicate-id']);
    expect(await rulesIn(client, 'TODO.md')).toBeUndefined();

    await client.notify('workspace/didChangeConfiguration', {
      settings: { ralph: { prdLocations: ['TODO.md'] } },
    });
    await client.notify('workspace/didChangeConfiguration', { settings: null });
    expect(await rulesIn(client, 'work/a.md')).toEqual([]);
    expect(await rulesIn(client, 'TODO.md')).toEqual(['duplicate-id']);
  });
});
