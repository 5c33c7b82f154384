/** With real servers and a real browser. */
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isAboutPage, widthsAskedFor } from '../../../src/prd/browser';
import { parsePrd } from '../../../src/prd/parse';
import { findChromium } from '../../support/editor/findEditor.mjs';
import { config, exits, type Sandbox, sandbox } from '../../support/sandbox';
import { allowTools, levels } from '../../support/testProjects';
import { APPROVES, byRole, REJECTS } from '../../support/verdicts';
import { viteProject } from '../../support/viteProject';

const PRD =
  '# Shop\n\n### [ ] US-001: Cart status\n- The page says "0 items" at 375 px\n- Verify in browser\n';
const SECOND = '\n### [ ] US-002: Tidy up\n**Depends on:** US-001\n- It is tidy\n';
const SERVER = `require('http').createServer((_, response) => response.setHeader('content-type', 'text/html').end(require('fs').readFileSync('index.html'))).listen(process.env.PORT);`;
const VISIT = `export default async ({ page, assert }) => {
  await page.setViewportSize({ width: 375, height: 700 });
  await page.goto('/');
  assert.equal(await page.getByRole('status').textContent(), '0 items');
};`;
const STATUS = '<p role="status">0 items</p>';
const page = (body: string) => `<!doctype html><title>Shop</title>${body}`;

const plain = (files: Record<string, string> = {}) =>
  sandbox({
    'prd.md': PRD,
    'package.json': '{"scripts":{"start":"node server.js"}}',
    'server.js': SERVER,
    'index.html': page(''),
    ...files,
  });

function withBrowser(box: Sandbox) {
  box.env.CHROME_PATH = findChromium();
  // Debian's Chromium is a script that needs these.
  allowTools(box, 'id', 'readlink', 'cut', 'stat', 'df', 'getconf');
  return box;
}

/** The agent writes each page in turn, one for each call. */
function builds(box: Sandbox, pages: string[], { visit = VISIT, then = 'true', review = REJECTS } = {}) {
  for (const [index, body] of pages.entries()) box.write(`../page-${index + 1}`, page(body));
  box.write('../visit', visit);
  const leavesVisit = visit
    ? 'once visit && cp "$SCRATCH/visit" "$RALPH_EVIDENCE_DIR/cart.visit.mjs" && echo "EVIDENCE 1: cart"'
    : 'true';
  box.agent(
    byRole(
      `cp "$SCRATCH/page-$(grep -c build "$SCRATCH/calls")" index.html; ${leavesVisit}; ${then}`,
      review,
    ),
  );
}

test.each([
  ['/blog shows the number of posts', true, []],
  ['Clicking Save shows a green banner', true, []],
  ['At 375 px and 1024 px the menu fits', true, [375, 1024]],
  ['GET /posts shows 20 posts per page', false, []],
  ['The report is written at 100 lines a second', false, []],
])('is "%s" about a page, and at which widths?', (text, isAbout, widths) => {
  const [story] = parsePrd(`### [ ] US-001: Posts\n- ${text}\n`, 'markdown').stories;
  expect([isAboutPage(story), widthsAskedFor(text)]).toEqual([isAbout, widths]);
});

describe.skipIf(!findChromium() && !process.env.CI)('visits', () => {
  test("a visit at another width than the criterion's is no look", async () => {
    const box = withBrowser(plain());
    const wide = `${STATUS}<hr width=862>`;
    builds(box, [wide, wide], { visit: VISIT.replace(/.*setViewportSize.*/, '') });
    await exits(3, box.run());
    expect(await levels(box)).toEqual(['needs-review']);
    expect(box.prompts()[1]).toContain('does not look at the page at 375 pixels');
  });

  describe.each([
    [
      'a Vite app',
      (files: Record<string, string> = {}) => viteProject(4, { 'prd.md': PRD, ...files }, false),
    ],
    ['a Node server', plain],
  ])('on %s', (_, project) => {
    test('a throw, a wrong text and an overflow each fail an attempt, and the fixed story is proven with two pictures', async () => {
      const box = withBrowser(project());
      const throws = `${STATUS}<script>console.log('Loading'); cart.load()</script>`;
      const keepsPicture = 'cp "$RALPH_EVIDENCE_DIR"/../*.png "$SCRATCH" 2>/dev/null; true';
      builds(box, [throws, STATUS.replace('0', 'No'), `${STATUS}<hr width=862>`, STATUS], {
        then: keepsPicture,
      });
      const output = await exits(0, box.run('--max-attempts', '4'));
      expect(box.prompts().slice(1)).toEqual([
        expect.stringMatching(
          /cart is not defined[^]*log: Loading[^]*A picture of the page .*cart-picture\.png/,
        ),
        expect.stringContaining("'No items'"),
        expect.stringMatching(/8\d\d pixels wide in a window of 375/),
      ]);
      expect([await levels(box), box.exists('../cart-picture.png'), box.filesOf()]).toEqual([
        ['proven'],
        true,
        ['index.html', 'prd.md', 'progress.txt'],
      ]);
      const pictures = Array.from(output.matchAll(/(?:Before|After): (.*\.png)/g), ([, path]) =>
        box.bytes(path),
      );
      expect([pictures.length, pictures[0].equals(pictures[1]), pictures[1].readUInt32BE(16)]).toEqual([
        2,
        false,
        375,
      ]);
      expect(box.read('.git/ralph/main/report.md')).toMatch(
        /The visit "cart" passes[^]*\| !\[.*before\.png\) \| !\[.*after\.png\)/,
      );
      expect(box.processes()).toEqual([]);
    });

    test('a visit that passes on the old page proves nothing, and a later story that breaks it is caught', async () => {
      const box = withBrowser(project({ 'prd.md': PRD + SECOND, 'index.html': page(STATUS) }));
      builds(box, [`${STATUS}<hr>`, STATUS.replace('0', 'No')]);
      expect(await exits(1, box.run('--max-attempts', '1', '--check', 'true'))).toContain(
        'The visit "cart" of an earlier story passes without this one',
      );
      expect(await levels(box)).toEqual(['checked', 'failed']);
    });
  });

  test('the agent tries its visit with the command in its prompt, and the reviewer gets the pictures', async () => {
    const box = withBrowser(plain());
    builds(box, [STATUS], {
      then: '$(echo "$PROMPT" | grep try-visit) > "$SCRATCH/tried"',
      review: `cat $(echo "$PROMPT" | grep -o '/[^ ]*after.png') > "$SCRATCH/seen"; ${APPROVES}`,
    });
    await exits(0, box.run('--review', 'story'));
    expect([box.read('../tried'), box.read('../seen')]).toEqual([
      expect.stringMatching(/✓ cart passes.\n.*cart\.png/),
      expect.stringContaining('PNG'),
    ]);
  });

  test("without a visit a new error on the start page fails the story, and one that it had already doesn't", async () => {
    const old = '<script>legacy()</script>';
    const box = withBrowser(
      plain({ 'prd.md': '# Shop\n\n### [ ] US-001: Tidy up\n- It is tidy\n', 'index.html': page(old) }),
    );
    builds(box, [`${old}<script>fresh()</script>`, `${old}<hr>`], { visit: '' });
    const output = await exits(0, box.run());
    expect([output.match(/\w+ is not defined/g), box.prompts()[0].includes('visit')]).toEqual([
      ['fresh is not defined'],
      false,
    ]);
  });

  test('a story without a page starts no browser', async () => {
    const box = plain({ 'prd.md': '# Shop\n\n### [ ] US-001: Round prices\n- It rounds\n' });
    box.write('../bin/chromium', '#!/bin/sh\ntouch "$SCRATCH/started"', 0o755);
    box.agent('echo "exports.round = Math.round" > price.js');
    await exits(0, box.run());
    expect(box.exists('../started')).toBe(false);
  });

  test.for([
    ['never answers', 'echo Thinking; sleep 600', /did not answer within 3 seconds.\nThinking/],
    ['exits at once', 'echo No database; exit 4', /exited with code 4.\nNo database/],
    [
      'finds its port taken',
      'echo http://localhost:TAKEN; PORT=TAKEN node server.js',
      /found its port taken/,
    ],
  ] as const)('an app that %s costs no agent call', async ([, start, message]) => {
    const users = createServer((socket) => socket.end('HTTP/1.1 200 OK\r\n\r\n')).listen(0);
    await once(users, 'listening');
    onTestFinished(() => void users.close());
    const app = { start: start.replaceAll('TAKEN', String((users.address() as AddressInfo).port)) };
    const box = withBrowser(plain(config({ app, checkTimeoutSeconds: 3 })));
    expect(await exits(2, box.run())).toMatch(message);
    expect(box.calls()).toEqual([]);
    await expect.poll(box.processes).toEqual([]);
  });

  test.for(['SIGINT', 'SIGKILL'] as const)(
    '%s during a visit leaves no server and no browser',
    async (signal) => {
      const box = withBrowser(plain());
      builds(box, [STATUS], {
        visit: `import fs from 'node:fs';\nexport default () => { fs.writeFileSync('${box.scratch}/at-visit', ''); for (;;); };`,
      });
      const { child } = box.startRun();
      await box.reached('visit');
      child.kill(signal);
      await expect.poll(box.processes).toEqual([]);
    },
  );

  test(".claude/launch.json starts the app, for each of two stories on the story's own files", async () => {
    const launch =
      '{ // Mine\n "configurations": [{ "runtimeExecutable": "node", "runtimeArgs": ["server.js"], "port": 3000 }] }';
    const box = withBrowser(
      plain({
        'package.json': '{}',
        '.gitignore': '.claude\n',
        '.claude/launch.json': launch,
        'prd.md': PRD + PRD.replace('# Shop', '').replace('001', '002'),
        'server.js': SERVER.replace("'index.html'", "'.' + _.url.replace(/\\/$/, '/index.html')").replace(
          "require('fs').readFileSync",
          '((path) => require("fs").existsSync(path) ? require("fs").readFileSync(path) : "")',
        ),
      }),
    );
    box.write('../visit', VISIT);
    box.agent(
      `echo '${STATUS}' > $RALPH_STORY_ID.html; sed "s#goto('/#&$RALPH_STORY_ID.html#" "$SCRATCH/visit" > "$RALPH_EVIDENCE_DIR/cart.visit.mjs"; echo 'EVIDENCE 1: cart.visit.mjs'`,
    );
    await exits(0, box.run('--parallel', '2'));
    expect(await levels(box)).toEqual(['proven', 'proven']);
  });
});

describe('without a browser', () => {
  test('doctor and the run say so, the story is committed and waits, and its dependants go on', async () => {
    const box = plain({ 'prd.md': PRD + SECOND });
    const warning = /no Chrome, Edge or Chromium.*US-001 will be committed and wait/;
    expect(await exits(0, box.ralph('doctor', '--agent-command', box.agentCommand))).toMatch(warning);
    expect(await exits(3, box.run())).toMatch(warning);
    expect([await box.states(), box.subjects().length, box.calls().length]).toEqual([
      ['needs-review', 'done'],
      2,
      2,
    ]);
    await exits(0, box.ralph('approve', 'US-001'));
  });

  test.for([
    ["the agent's own picture is a look, but no proof", 'echo png > "$RALPH_EVIDENCE_DIR/page.png"', []],
    ['proof off asks for none', 'true', ['--proof', 'off']],
  ] as const)('%s', async ([, script, flags]) => {
    const box = plain();
    box.agent(`echo x > index.html; ${script}`);
    await exits(0, box.run('--check', 'true', ...flags));
    expect(await levels(box)).toEqual(['checked']);
  });
});
