/** The npm runners that people use today, each with the same stand-in for Claude Code. */
import { execFileSync } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { median, ms, timed } from './measure';
import { BenchProject, CLI, INSTANT_AGENT, shellLoop, storiesPrd } from './project';

const STORIES = 40;
const ROUNDS = 5;
const MODULES = resolve('bench/runners/node_modules');

// The other two leave the commit to the agent, so for them it makes one.
const STAND_IN = `#!/bin/sh
[ "$1" = --version ] && exec echo "2.1.0 (Claude Code)"
${INSTANT_AGENT}
[ -n "$RALPH_STORY_ID" ] || { git add -A; git commit -qm Story; }
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"<promise>COMPLETE</promise>"}]}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"<promise>COMPLETE</promise>"}'
`;

const COMMANDS = {
  'shell loop': shellLoop(STORIES),
  Ralph: `node '${CLI}' run prd.md --agent claude`,
  'ralphy-cli': `node '${MODULES}/ralphy-cli/bin.js' --claude --prd TASKS.md`,
  'ralph-tui': `bun '${MODULES}/.bin/ralph-tui' run --prd tui.json --agent claude --headless --no-setup --serial --delay 0 --iterations 0`,
};

export async function runners(): Promise<void> {
  execFileSync(
    process.execPath,
    ['scripts/ensure-installed.mjs', 'bench/runners', 'install', '--no-save', '--ignore-scripts'],
    { stdio: 'inherit' },
  );
  const titles = Array.from({ length: STORIES }, (_, index) => `Story ${index + 1}`);
  const userStories = titles.map((title, index) => ({
    id: `US-${index + 1}`,
    title: `Tui ${title}`,
    passes: false,
  }));
  const prds = {
    'prd.md': storiesPrd(STORIES),
    'TASKS.md': titles.map((title) => `- [ ] ${title}\n`).join(''),
    'tui.json': JSON.stringify({ name: 'Bench', userStories }),
  };
  for (const files of [10, 20_000]) {
    const project = new BenchProject(prds, files);
    project.write('../bin/claude', STAND_IN, 0o755);
    symlinkSync(
      join(MODULES, '@oven', readdirSync(join(MODULES, '@oven'))[0] ?? '', 'bin/bun'),
      join(project.home, 'bin/bun'),
    );
    const start = project.shell('git rev-parse HEAD').trim();
    const times = new Map(Object.keys(COMMANDS).map((name): [string, number[]] => [name, []]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const [name, command] of Object.entries(COMMANDS)) {
        project.shell(`git reset -q --hard ${start} && git clean -fdxq`);
        const time = await timed(() => project.shell(`{ ${command}; } < /dev/null > /dev/null 2>&1`));
        const commits = Number(project.shell(`git rev-list --count ${start}..`));
        if (commits === STORIES) times.get(name)?.push(time / STORIES);
        else
          console.log(
            `     ${name} made ${commits} commits for ${STORIES} stories, so that round does not count.`,
          );
      }
    }
    const floor = median(times.get('shell loop') ?? []);
    for (const [name, all] of times)
      console.log(
        `     ${files} files, ${name}: ${ms(median(all))} a story, ${(median(all) / floor).toFixed(1)}× the shell loop`,
      );
    if (files === 10) liar(project, start);
    project.remove();
  }
}

/** How many stories each runner ticks for an agent that only says that it is done. */
function liar(project: BenchProject, start: string): void {
  const lies = { 'changes nothing': '', 'breaks the tests': 'touch broken' };
  for (const [lie, script] of Object.entries(lies)) {
    project.write(
      '../bin/claude',
      STAND_IN.replace(INSTANT_AGENT, () => `cat > /dev/null; ${script}`),
      0o755,
    );
    for (const [name, command] of Object.entries(COMMANDS).slice(1)) {
      project.shell(`git reset -q --hard ${start} && git clean -fdxq`);
      project.write('package.json', JSON.stringify({ scripts: { test: 'test ! -e broken' } }));
      project.shell(
        `git add -A && git commit -qm Tests; { ${command}; } < /dev/null > /dev/null 2>&1 || true`,
      );
      const ticks =
        project.shell('cat prd.md TASKS.md tui.json').match(/\[x\]|"passes": ?true/g)?.length ?? 0;
      console.log(`     An agent that ${lie}: ${name} ticks ${ticks} of ${STORIES} stories`);
    }
  }
}
