/** Runs the docs' commands and reads their examples, so that neither goes stale. */
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readReview } from '../../src/engine/verify/review/verdict';
import { lint } from '../../src/prd/lint';
import { formatOf, parsePrd } from '../../src/prd/parse';
import { parseConfig } from '../../src/workspace/config';
import { answers, planned } from '../support/plans';
import { CLI, config, prd, sandbox } from '../support/sandbox';
import { APPROVES } from '../support/verdicts';

const inFolder = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));
const PAGES = ['.', 'docs', 'media/walkthrough'].flatMap(inFolder);
const blocks = (page: string, language: string) =>
  [...readFileSync(page, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(
    ([, text]) => text!,
  );

const scripts = PAGES.flatMap((page) =>
  blocks(page, 'sh')
    .filter((script) => /^(?:ralph|git) /.test(script))
    .map((script) => [page, script] as const),
);

test.each(scripts)('the commands in %s run: %s', (_, script) => {
  const box = sandbox({});
  box.commit({
    ...config({ agentCommand: box.agentCommand }),
    ...(script.includes('ralph init') ? {} : { 'prd.md': prd('Cart', 'Tax') }),
  });
  box.agent(
    `case $RALPH_ROLE in plan) ${answers(planned('US-001: Search'))} ;; review) ${APPROVES} ;; *) echo $$ > "$RALPH_STORY_ID.txt" ;; esac`,
  );
  box.write('../bin/ralph', `#!/bin/sh\nexec node '${CLI}' "$@"`, 0o755);
  box.write('../bin/my-agent', `#!/bin/sh\nexec ${box.agentCommand}`, 0o755);
  execFileSync('sh', ['-ec', script], { cwd: box.root, env: box.env, stdio: 'pipe' });
  expect(box.subjects('--all').some((subject) => subject.startsWith('feat'))).toBe(/ralph run/.test(script));
});

test('every example of a PRD, a config or a verdict is one that Ralph reads without a fault', () => {
  const examples = PAGES.flatMap((page) => [...blocks(page, 'markdown'), ...blocks(page, 'json')]).filter(
    (text) => !/"editor\.|"image"/.test(text),
  );
  expect(examples.length).toBeGreaterThan(6);
  for (const text of examples) {
    if (text.includes('US-001')) expect(lint(parsePrd(text, formatOf('', text))), text).toEqual([]);
    else if (text.includes('"approved"')) expect(readReview(text, true), text).toBeDefined();
    else expect(() => parseConfig(text), text).not.toThrow();
  }
});

test.each(PAGES)('every link in %s leads somewhere', (page) => {
  const broken = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)].filter(
    ([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(target)) return true;
      return (
        anchor && !new RegExp(`^#+ ${anchor.replaceAll('-', '.')}$`, 'im').test(readFileSync(target, 'utf8'))
      );
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
