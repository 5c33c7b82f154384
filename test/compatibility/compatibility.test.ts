/** What each version offered and stored. Add records for later versions; never edit these. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exits, prd, type Sandbox, sandbox } from '../support/sandbox';
import { parseEntries } from '../../src/engine/protocol/events';
import { currentInterfaces } from './interfaces';

const STORED = join(import.meta.dirname, 'stored/0.1');
const SECOND = join(import.meta.dirname, 'stored/0.2');
const stored = (name: string, folder = STORED) => JSON.parse(readFileSync(join(folder, name), 'utf8'));

/** Its stories: done, failed, stopped by a guard, skipped, waiting for a person, and stopped halfway. */
function storedProject(folder = STORED, story = 'US-006') {
  const box = sandbox();
  box.git('init', '-q');
  execFileSync('git', ['fast-import', '--quiet'], {
    cwd: box.root,
    env: box.env,
    input: readFileSync(join(folder, 'repository.export')),
  });
  box.git('reset', '-q', '--hard', 'main');
  cpSync(join(folder, 'state'), join(box.root, '.git/ralph/main'), { recursive: true });
  if (story) box.write(`${story}.txt`, 'half\n');
  return box;
}

describe.each(['0.1', '0.2'])('of version %s', (version) => {
  const folder = join(import.meta.dirname, 'stored', version);

  test('every command, flag, ID, setting, key, rule and placeholder is still there', () => {
    const current = currentInterfaces();
    for (const [group, names] of Object.entries<string[]>(stored('interfaces.json', folder)))
      expect(current[group], group).toEqual(expect.arrayContaining(names));
  });

  test.each(['status', 'list', 'check'])(
    '%s --json says what it said of the stored project',
    async (command) => {
      expect(JSON.parse((await storedProject(folder).ralph(command, '--json')).stdout)).toMatchObject(
        stored(`${command}.json`, folder),
      );
    },
  );

  test('no line of its journal is passed over', () => {
    const lines = readFileSync(join(folder, 'state/journal.jsonl'), 'utf8');
    expect(parseEntries(lines)).toMatchObject(
      lines
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
  });
});

/** Its stories: proven and refined, with a failed refinement, reverted, rejected, with a refinement to review, and stopped halfway. */
describe('the project of version 0.2', () => {
  test('opens with its proof, evidence, decisions and earlier runs', async () => {
    const box = storedProject(SECOND);
    expect(await exits(0, box.ralph('report'))).toMatch(
      /Failed: the refinement of US-002[^]*done, proven, refined[^]*The test "adds"[^]*Name it sum[^]*reverted it[^]*rejected it: Rounder/,
    );
    const [, night = ''] = /run (\S+)\n$/.exec(await exits(0, box.ralph('report', '--run'))) ?? [];
    expect(await exits(0, box.ralph('report', '--run', night))).toContain('US-001 Add');
  });

  test('resumes its stopped story, and its refinements can be approved, retried and reverted', async () => {
    const box = storedProject(SECOND);
    box.agent('echo more >> "$RALPH_STORY_ID.txt"');
    await exits(0, box.run('--story', 'US-006'));
    await exits(0, box.run('--story', 'US-002'));
    for (const step of ['approve US-005', 'revert US-001']) await exits(0, box.ralph(...step.split(' ')));
    expect(box.prompts()[1]).toContain('Use cents');
    expect([box.read('US-006.txt'), box.read('US-005.txt'), box.exists('add.js')]).toEqual([
      'half\nmore\n',
      'built\nrefined\n',
      false,
    ]);
  });

  test('a prompt and hooks that were written for it get their values', async () => {
    const box = sandbox({
      'prd.md': prd('Cart'),
      '.ralph/prompts/build.md': '{{PRD_CONTEXT}} {{STORY_LIST}} {{STORY_BLOCK}}',
      '.ralph/hooks/on-attention.sh': 'env >> "$SCRATCH/env"',
    });
    box.agent('env | tee US-001.txt >> "$SCRATCH/env"');
    await exits(0, box.run());
    expect(box.prompts()[0]).not.toContain('{{');
    for (const name of ['STORY_IDS', 'EVIDENCE_DIR', 'MESSAGE'])
      expect(box.read('../env')).toMatch(new RegExp(`^RALPH_${name}=.`, 'm'));
  });
});

test('its journal, transcripts and kept attempts open', async () => {
  const box = storedProject();
  expect(await exits(0, box.ralph('report'))).toMatch(/US-001 Cart \| ✓ done[^]*no luck[^]*Use cents/);
  expect(await exits(0, box.ralph('log', 'US-002'))).toContain('FAILURE: no luck');
  expect(await exits(0, box.ralph('diff', 'US-002'))).toContain('+US-002');
});

test('its stopped story resumes, and what waits can be approved, restored and reverted', async () => {
  const box = storedProject();
  box.agent('echo more >> "$RALPH_STORY_ID.txt"');
  await exits(0, box.run('--story', 'US-006'));
  expect(box.git('show', 'HEAD:US-006.txt')).toBe('half\nmore');
  for (const step of ['approve US-003', 'approve US-005', 'revert US-001', 'restore US-002'])
    await exits(0, box.ralph(...step.split(' ')));
  expect(await box.states()).toEqual(['pending', 'pending', 'done', 'skipped', 'done', 'done']);
  expect(box.read('US-002.txt')).toBe('US-002\n');
});

test('a prompt and a hook that were written for it get their values', async () => {
  const names =
    'STORY_ID STORY_TITLE STORY_BLOCK STORY_GUIDANCE PRD_PATH PRD_CONTENT CHECKS PATTERNS RECENT_PROGRESS LAST_FAILURE PROJECT_NOTES';
  const box = sandbox({
    'prd.md': prd('Cart'),
    '.ralph/prompts/build.md': names.replace(/\w+/g, '{{$&}}'),
    '.ralph/hooks/on-complete.sh': 'env > "$SCRATCH/env"',
  });
  const { stdout } = await box.run('--json');
  expect(box.prompts()[0]).toMatch(/^US-001 Cart [^{]+$/);
  for (const name of ['STORY_ID', 'ATTEMPT', 'PRD_PATH', 'ROLE', 'RUN_ID', 'OUTCOME'])
    expect(box.read('../env')).toMatch(new RegExp(`^RALPH_${name}=.`, 'm'));
  const types = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).type);
  expect(types).toEqual(
    expect.arrayContaining(['runStarted', 'attemptStarted', 'attemptEnded', 'storyDone', 'runEnded']),
  );
});

test('a run of it that was killed in the middle of a story resumes', async () => {
  const box = storedProject(`${STORED}-killed`, 'US-002');
  // The agent had ticked its own story.
  box.write('prd.md', box.read('prd.md').replace('[ ] US-002', '[x] US-002'));
  box.agent('echo more >> "$RALPH_STORY_ID.txt"');
  await exits(0, box.ralph('resume', '--yes', '--agent-command', box.agentCommand));
  expect(box.calls()).toEqual(['build US-002', 'build US-003']);
  expect([box.read('US-002.txt'), box.subjects().length, box.status()]).toEqual(['half\nmore\n', 3, '']);
});

describe('a run of version 0.2 that was killed', () => {
  const folderOf = (moment: string) => `${SECOND}-killed-${moment}`;
  const finish = async (box: Sandbox) => {
    box.agent('echo again >> "$RALPH_STORY_ID.txt"');
    await exits(0, box.ralph('resume', '--yes', '--agent-command', box.agentCommand));
    expect([box.subjects(), box.status(), box.spareWorktrees()]).toEqual([
      ['feat(US-001): Cart', 'feat(US-002): Tax'],
      '',
      [],
    ]);
  };

  test("in the checkout goes on in a worktree, without the agent's commit and tick", async () => {
    const box = storedProject(folderOf('checkout'), '');
    cpSync(join(folderOf('checkout'), 'files'), box.root, { recursive: true });
    await finish(box);
    expect([box.read('US-001.txt'), box.calls().length]).toEqual(['half\nmore\nagain\n', 2]);
    expect(box.events('runStarted').at(-1)).not.toMatchObject({ settings: { isolation: 'none' } });
  });

  test('while the old code stood in for the new gets the new code back', async () => {
    const box = storedProject(folderOf('trial'), '');
    cpSync(join(folderOf('trial'), 'files'), box.root, { recursive: true });
    await finish(box);
    expect([box.read('calc.js'), box.read('US-001.txt')]).toEqual([
      'export const one = 1;\nexport const two = 2;\n',
      'new\nagain\n',
    ]);
  });

  test('in a worktree goes on from its files, and that worktree goes', async () => {
    const box = storedProject(folderOf('worktree'), '');
    const [name] = readdirSync(join(folderOf('worktree'), 'state/worktrees'));
    const worktree = join(box.scratch, name);
    box.git('worktree', 'add', '-q', '--detach', worktree);
    cpSync(join(folderOf('worktree'), 'files'), worktree, { recursive: true });
    for (const path of [`worktrees/${name}`, `work/${name}/bench.json`].map(
      (each) => `.git/ralph/main/${each}`,
    ))
      box.write(path, box.read(path).replaceAll(`/worktrees/${name}`, worktree));
    await finish(box);
    expect([box.read('US-001.txt'), existsSync(worktree)]).toEqual(['half\nmore\nagain\n', false]);
  });
});

test('its stories keep their records when they are reworded', async () => {
  const box = storedProject();
  box.write('prd.md', box.read('prd.md').replace(/^###.*/gm, '$& at last'));
  expect(await box.states()).toEqual(
    stored('status.json').stories.map(({ state }: { state: string }) => state),
  );
  expect(await exits(0, box.ralph('log', 'US-002'))).toContain('FAILURE: no luck');
});
