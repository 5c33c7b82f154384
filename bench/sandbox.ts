/** What each sandbox adds to one command. */
import { report } from './measure';
import { BenchProject, storiesPrd } from './project';

const STORIES = 4;
const CHECKS = 10;

export async function sandbox(): Promise<void> {
  const checks = Array.from({ length: CHECKS }, (_, index) => `true ${index}`);
  const seconds: number[] = [];
  for (const setting of [false, 'files', true]) {
    const config = JSON.stringify({ sandbox: setting, checks, proof: 'off' });
    const project = new BenchProject({ 'prd.md': storiesPrd(STORIES), '.ralph/config.json': config });
    await project.ralph('run', '--agent-command', 'cat > /dev/null; touch "$RALPH_STORY_ID.txt"');
    // The full sandbox confines the agent command too.
    seconds.push(project.secondsOfStories() / STORIES / (CHECKS + Number(setting === true)));
    project.remove();
  }
  const [off = 0, files = 0, full = 0] = seconds;
  report(
    `The default, for each command (the full sandbox: ${(full - off).toFixed(2)} s)`,
    files - off,
    ' s',
    { atMost: 0.5 },
  );
}
