// A stand-in for a coding agent, so that Ralph can be tried without a key. No model is involved:
// it plays back prepared answers to the stories of recipes/prd.md.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { ATTEMPTS_BY_STORY, REJECTION } from './scripted-agent-answers.mjs';

function play({ plan, files, report }) {
  console.log(`[scripted agent] ${plan}`);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  console.log(['---PROGRESS---', ...report, '---END-PROGRESS---', 'SUCCESS'].join('\n'));
}

const storyId = process.env.RALPH_STORY_ID ?? '';
const attempt = Number(process.env.RALPH_ATTEMPT ?? 1);
await text(process.stdin);

const attempts = ATTEMPTS_BY_STORY.get(storyId);
if (process.env.RALPH_ROLE === 'review') console.log(JSON.stringify(REJECTION));
else if (attempts) play(attempts[attempt - 1] ?? attempts.at(-1));
else console.log(`FAILURE: the script has answers only for ${[...ATTEMPTS_BY_STORY.keys()].join(', ')}`);
