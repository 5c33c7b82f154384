import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { lint as markdownlint } from 'markdownlint/sync';
import { getLanguageService, TextDocument } from 'vscode-json-languageservice';
import { lint } from '../src/prd/lint';
import type { Format } from '../src/prd/model';
import { parsePrd } from '../src/prd/parse';
import { LspClient } from '../test/support/lsp';
import { median, ms, report, sideBySide, timed } from './measure';
import { jsonPrd, markdownPrd } from './prds';

const WRITERS = { markdown: markdownPrd, json: jsonPrd };

const validate = (text: string, format: Format) => (): unknown => lint(parsePrd(text, format));

export async function validation(): Promise<void> {
  await againstOthers();
  await scaling();
  await throughTheServer();
}

async function againstOthers(): Promise<void> {
  const service = getLanguageService({});
  const schema = JSON.parse(readFileSync('schemas/prd.schema.json', 'utf8')) as object;
  for (const stories of [200, 2000]) {
    const [markdown, json] = [markdownPrd(stories), jsonPrd(stories)];
    const [ours = 0, theirs = 0] = await sideBySide(
      stories > 200 ? 5 : 21,
      validate(markdown, 'markdown'),
      () => markdownlint({ strings: { markdown } }),
    );
    report(
      `${stories} Markdown stories, markdownlint ${ms(theirs)} / Ralph ${ms(ours)}`,
      theirs / ours,
      '×',
      { atLeast: 10 },
    );
    const [oursJson = 0, theirsJson = 0] = await sideBySide(41, validate(json, 'json'), () => {
      const document = TextDocument.create('file:///prd.json', 'json', 1, json);
      return service.doValidation(document, service.parseJSONDocument(document), undefined, schema);
    });
    report(
      `${stories} JSON stories, Ralph ${ms(oursJson)} / JSON language service ${ms(theirsJson)}`,
      oursJson / theirsJson,
      '×',
      { atMost: 1.5 },
    );
  }
}

/** The small PRD is validated ten times a turn, so that both sides pay for collecting their garbage. */
async function scaling(): Promise<void> {
  for (const format of ['markdown', 'json'] as const) {
    for (const stories of [100, 1000]) {
      const [small, large] = [stories, stories * 10].map((amount) =>
        validate(WRITERS[format](amount), format),
      );
      const [tenSmall = 0, oneLarge = 0] = await sideBySide(
        15,
        () => {
          for (let turn = 0; turn < 10; turn++) small?.();
        },
        () => large?.(),
      );
      report(
        `${format}, ${stories * 10} stories ${ms(oneLarge)} / ${stories} stories ${ms(tenSmall / 10)}`,
        (oneLarge / tenSmall) * 10,
        '×',
        { atMost: 12 },
      );
    }
  }
}

async function throughTheServer(): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), 'ralph-bench-'));
  const client = await LspClient.start({ args: [resolve('dist/cli.js'), 'lsp', '--stdio'], root });
  for (const [name, text] of [
    ['prd.md', markdownPrd(200)],
    ['prd.json', jsonPrd(200)],
  ] as const) {
    await client.open(name, text);
    const times: number[] = [];
    for (let key = 0; key < 100; key++) {
      times.push(
        await timed(() =>
          client.replace(name, 'ingredient 100', 'xingredient 100').then(() => client.diagnostics(name)),
        ),
      );
    }
    report(`Keystroke to diagnostics over LSP, 200 stories in ${name}`, median(times), ' ms', { atMost: 16 });
  }
  const pastLimits = {
    'over 10 MB': ['a.prd.md', 'x'.repeat(11 * 1024 * 1024)],
    '10,001 Markdown stories': ['b.prd.md', markdownPrd(10_001)],
    '10,001 JSON stories': ['tasks/prd-a.json', jsonPrd(10_001)],
    'nested 100,000 deep': ['tasks/prd-b.json', `{"userStories":${'['.repeat(100_000)}`],
  };
  for (const [label, [name = '', text = '']] of Object.entries(pastLimits)) {
    const time = await timed(() => client.open(name, text).then(() => client.diagnostics(name)));
    report(`Refusal over LSP, ${label}`, time, ' ms', { atMost: 1000 });
  }
  await client.stop();
  rmSync(root, { recursive: true });
}
