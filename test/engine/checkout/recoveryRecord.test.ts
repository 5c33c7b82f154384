import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readRecoveryRecord } from '../../../src/engine/checkout/recoveryRecord';
import { folderWith } from '../../workspace/folder';

const stored = JSON.parse(
  readFileSync('test/compatibility/stored/0.1/state/work/checkout/bench.json', 'utf8'),
);
const work = { from: 'a', to: 'b' };
const landing = { type: 'storyDone', ...stored.ref, files: [], unchecked: false, summary: '', patterns: [] };

test.each([
  [{}, { name: 'agent-running' }],
  [{ isResting: true, landing }, { name: 'idle' }],
  [{ landing }, { name: 'committing', event: landing }],
  [{ inTransit: work }, { name: 'rebasing', work }],
  [
    { leftAs: 'tree', landing },
    { name: 'suspended', tree: 'tree' },
  ],
])('a version 1 record with the flags %j has a phase', (flags, phase) => {
  const folder = folderWith({ 'bench.json': JSON.stringify({ ...stored, leftAs: undefined, ...flags }) });
  expect(readRecoveryRecord(folder)).toMatchObject({ version: 2, ref: stored.ref, phase });
});
