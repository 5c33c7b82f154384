/** What a visit adds to a story on a Vite app, beyond the app's own start. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { retry } from '../test/support/editor/retry';
import { median, report, timed } from './measure';
import { BenchProject } from './project';

const PACKAGES = 'test/testRunners/vitest4';
const STORIES = 5;
const PORT = 45_173;

const AGENT = `cat > /dev/null; n=\${RALPH_STORY_ID#US-}
echo "document.body.append('Part $n.');" >> src/main.ts
echo "export default async ({ page }) => { await page.goto('/'); await page.getByText('Part $n.').waitFor(); };" > "$RALPH_EVIDENCE_DIR/part$n.visit.mjs"
echo "EVIDENCE 1: part$n"`;

function viteApp(): BenchProject {
  const project = new BenchProject({}, 0);
  const packages = resolve(PACKAGES, 'node_modules');
  project.shell(`node '${packages}/create-vite/index.js' . --template vanilla-ts --no-interactive
    cp -r '${packages}' node_modules; cp '${resolve(PACKAGES, 'package-lock.json')}' .
    node -e 'const made = require("./package.json"); made.devDependencies = require("${resolve(PACKAGES, 'package.json')}").devDependencies; fs.writeFileSync("package.json", JSON.stringify(made))'
    ln -s '${process.execPath.replace(/node$/, 'npm')}' ../bin; git add -A; git commit -qm App`);
  return project;
}

/** Until `npm run dev` answers, in seconds. */
async function ownStart({ root, env }: BenchProject): Promise<number> {
  const app = spawn('npm', ['run', 'dev', '--', '--port', String(PORT)], {
    cwd: root,
    env,
    stdio: 'ignore',
    detached: true,
  });
  const time = await timed(() => retry(async () => void (await fetch(`http://localhost:${PORT}`)), 30_000));
  process.kill(-(app.pid ?? NaN));
  await once(app, 'exit');
  return time / 1000;
}

export async function visit(): Promise<void> {
  execFileSync(process.execPath, ['scripts/ensure-installed.mjs', PACKAGES, 'ci', '--ignore-scripts']);
  const project = viteApp();
  const [starts, seconds]: [number[], Record<string, number[]>] = [[], { off: [], report: [] }];
  for (let number = 1; number <= STORIES; number++) {
    starts.push(await ownStart(project));
    for (const policy of ['off', 'report']) {
      const id = `US-${number}${policy === 'off' ? 0 : 1}`;
      project.write(
        `${id}.prd.md`,
        `# Part ${number}, proof ${policy}\n\n### [ ] ${id}: A part\n\n- In the browser, / shows its part\n`,
      );
      await project.ralph(
        'run',
        `${id}.prd.md`,
        '--yes',
        '--agent-command',
        AGENT,
        '--check',
        'true',
        '--proof',
        policy,
      );
      const [start, done] = ['attemptStarted', 'storyDone'].map((type) =>
        project.events().findLast((event) => event.type === type),
      );
      if (policy === 'report' && !(done?.type === 'storyDone' && done.proof === 'proven'))
        throw new Error('A story is not proven.');
      seconds[policy]?.push((Date.parse(done?.time ?? '') - Date.parse(start?.time ?? '')) / 1000);
    }
  }
  const [added, start] = [median(seconds.report ?? []) - median(seconds.off ?? []), median(starts)];
  // The app starts once on the new code, and once on the old.
  report(
    `A visit adds ${added.toFixed(1)} s. Without the app's two starts of ${start.toFixed(1)} s`,
    added - 2 * start,
    ' s',
    { atMost: 5 },
  );
  project.remove();
}
