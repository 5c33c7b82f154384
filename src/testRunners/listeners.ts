/** The runners of Node and Python. A script that each loads first reports from inside them: see `preload/`. */
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { tryParseJson } from '../base/json';
import { isInside, readText, realPath, relativePath, writeBytes } from '../workspace/files';
import { type FileSelection, REPORT_SUFFIX, SELECTION_FILE } from './preload/contract';
import pythonListener from './preload/sitecustomize.py';
import { quoted, type Runner, withOptions } from './runner';

const reportSchema = z.array(
  z.object({
    file: z.optional(z.string()),
    suite: z.array(z.string()),
    title: z.string(),
    outcome: z.enum(['passed', 'failed', 'skipped']),
    message: z.optional(z.string()),
  }),
);

export const listeners: Runner = ({ root, scratch, only, env }) => {
  const top = realPath(root);
  // Its place tells it where to report, since tools such as Turbo drop the variables that they do not know.
  const preload = join(scratch, 'preload.cjs');
  copyFileSync(join(__dirname, 'testPreload.js'), preload);
  const python = join(scratch, 'python');
  writeBytes(join(python, 'sitecustomize.py'), Buffer.from(pythonListener));
  const wanted = [...new Set(only?.tests.flatMap(({ file }) => (file ? resolve(top, file) : [])))];
  if (only && wanted.length > 0) {
    const selection: FileSelection = { wanted, others: only.otherFiles.map((file) => resolve(top, file)) };
    writeFileSync(join(scratch, SELECTION_FILE), JSON.stringify(selection));
  }
  const reports = (): (z.output<typeof reportSchema> | undefined)[] =>
    readdirSync(scratch)
      .filter((name) => name.endsWith(REPORT_SUFFIX))
      .map((name) => reportSchema.safeParse(tryParseJson(readText(join(scratch, name)) ?? '')).data);
  return {
    env: {
      ...withOptions(env, 'NODE_OPTIONS', `--require ${quoted(preload)}`),
      PYTHONPATH: [python, env.PYTHONPATH].filter(Boolean).join(delimiter),
    },
    isCutShort: () => reports().includes(undefined),
    results: () =>
      reports()
        .flatMap((report) => report ?? [])
        .filter(({ file }) => file === undefined || isInside(top, file))
        .map((test) => ({ ...test, file: test.file && relativePath(top, test.file) })),
  };
};
