import { cpus } from 'node:os';
import { editor } from './editor';
import { history } from './history';
import { login } from './login';
import { endurance } from './loop';
import { conflicts, parallel } from './parallel';
import { proof } from './proof';
import { runners } from './runners';
import { sandbox } from './sandbox';
import { startUp } from './startUp';
import { stop } from './stop';
import { story } from './story';
import { validation } from './validation';
import { visit } from './visit';

const AREAS: Record<string, () => Promise<void>> = {
  validation,
  story,
  runners,
  proof,
  visit,
  sandbox,
  startUp,
  endurance,
  login,
  stop,
  parallel,
  conflicts,
  editor,
  history,
};

const wanted = process.argv.slice(2);
console.log(`Node ${process.version} on ${process.platform}, ${cpus().length} × ${cpus()[0]?.model ?? ''}`);
for (const name of wanted.length > 0 ? wanted : Object.keys(AREAS)) {
  const area = AREAS[name];
  if (!area) throw new Error(`There is no area "${name}". Choose from ${Object.keys(AREAS).join(', ')}.`);
  console.log(`\n## ${name}`);
  await area();
}
