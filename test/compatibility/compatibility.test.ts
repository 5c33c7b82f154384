/** What version 0.1 offered and stored. Add records for later versions; never edit these. */
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exits, prd, sandbox } from '../support/sandbox';
import { currentInterfaces } from './interfaces';

const STORED = join(import.meta.dirname, 'stored/0.1');
const stored = (name: string) => JSON.parse(readFileSync(join(STORED, name), 'utf8'));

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
  box.write(`${story}.txt`, 'half\n');
  return box;
}

test('every command, flag, ID, setting, key, rule and placeholder is still there', () => {
  const current = currentInterfaces();
  for (const [group, names] of Object.entries<string[]>(stored('interfaces.json')))
    expect(current[group], group).toEqual(expect.arrayContaining(names));
});

test.each(['status', 'list', 'check'])(
  '%s --json says what it said of the stored project',
  async (command) => {
    expect(JSON.parse((await storedProject().ralph(command, '--json')).stdout)).toMatchObject(
      stored(`${command}.json`),
    );
  },
);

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

test('its stories keep their records when they are reworded', async () => {
  const box = storedProject();
  box.write('prd.md', box.read('prd.md').replace(/^###.*/gm, '$& at last'));
  expect(await box.states()).toEqual(
    stored('status.json').stories.map(({ state }: { state: string }) => state),
  );
  expect(await exits(0, box.ralph('log', 'US-002'))).toContain('FAILURE: no luck');
});
