/** The example project with a page, and a scripted agent that plans its stories and builds them. */
import { cpSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { BenchProject } from '../bench/project';

const PAGE_STORY = `
### [ ] US-004: Search from the page

As a cook, I want a search box above the recipes.

**Depends on:** US-003

**Acceptance Criteria:**

- [ ] In the browser at 375 px, /?q=soup shows the search box and only the soups
`;

const server = (body: string, imports: string): string => `import { createServer } from 'node:http';
${imports}

const STYLE = 'body{font:18px system-ui;margin:24px;background:#fffaf2}input{font:inherit;padding:8px;width:90%}li{margin:12px 0}';

createServer((request, response) => {
  const query = new URL(request.url, 'http://localhost').searchParams.get('q') ?? '';
  response.setHeader('content-type', 'text/html');
  response.end(\`<!doctype html><style>\${STYLE}</style><h1>Recipes</h1>${body}\`);
}).listen(process.env.PORT);
`;

const VISIT = `export default async ({ page, assert }) => {
  await page.setViewportSize({ width: 375, height: 280 });
  await page.goto('/?q=soup');
  assert.equal(await page.getByRole('searchbox').count(), 1);
  assert.equal(await page.getByRole('listitem').count(), 2);
};
`;

// The third story waits for a file, so that the run can be seen at work.
const AGENT = `case "$RALPH_ROLE $RALPH_STORY_ID" in
  plan*) cat "$SIDE/plan.md" ;;
  *US-004) cp "$SIDE/server.js" .; cp "$SIDE/search.visit.mjs" "$RALPH_EVIDENCE_DIR"
    printf -- '---PROGRESS---\\nThe page has a search box.\\nEVIDENCE 1: search\\n---END-PROGRESS---\\nSUCCESS\\n' ;;
  *) node '${resolve('examples/scripted-agent.mjs')}'
    [ $RALPH_STORY_ID != US-003 ] || until [ -e "$SIDE/go" ]; do sleep 0.1; done ;;
esac`;

export function screenshotProject(): BenchProject {
  const project = new BenchProject({}, 0);
  cpSync('examples/recipes', project.root, { recursive: true });
  const manifest = JSON.parse(readFileSync('examples/recipes/package.json', 'utf8')) as { scripts: object };
  const items = (list: string): string => `<ul>\${${list}.map((line) => \`<li>\${line}\`).join('')}</ul>`;
  const box = `<input type="search" name="q" value="\${encodeURIComponent(query)}">`;
  const files = {
    'package.json': JSON.stringify({
      ...manifest,
      scripts: { ...manifest.scripts, start: 'node server.js' },
    }),
    'server.js': server(
      items('recipes.map(({ name }) => name)'),
      "import { recipes } from './src/recipes.js';",
    ),
    '.ralph/config.json': JSON.stringify({
      agentCommand: `SIDE='${project.home}' sh '${project.home}/agent.sh'`,
    }),
    '../server.js': server(
      box + items("listMatches(query).split('\\n')"),
      "import { listMatches } from './src/list.js';",
    ),
    '../search.visit.mjs': VISIT,
    '../plan.md': readFileSync('examples/recipes/prd.md', 'utf8') + PAGE_STORY,
    '../agent.sh': AGENT,
  };
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  project.shell('rm prd.md && git add -A && git commit -qm "Start the recipe book"');
  return project;
}
