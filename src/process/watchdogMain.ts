/**
 * Outlives Ralph to end what it started. Ralph reports each command on stdin as `+pid` and `-pid`, and
 * a temporary folder as `*path`.
 * When stdin closes without `done`, Ralph was killed or its window was closed.
 */
import { existsSync, rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { endLeftovers } from './supervisor';

const [, , runId, moveRecord] = process.argv;
const folders: string[] = [];
const roots = new Set<number>();

createInterface({ input: process.stdin })
  .on('line', (line) => {
    if (line === 'done') process.exit(0);
    if (line.startsWith('*')) folders.push(line.slice(1));
    else if (line.startsWith('+')) roots.add(Number(line.slice(1)));
    else roots.delete(Number(line.slice(1)));
  })
  .on('close', () => {
    if (!runId) return;
    void endLeftovers(runId, { roots: [...roots] }).then(async () => {
      for (const folder of folders) rmSync(folder, { recursive: true, force: true });
      if (moveRecord && existsSync(moveRecord))
        await (await import('../git/fastForward')).finishFastForward(moveRecord);
    });
  });
