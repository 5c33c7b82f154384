import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { freshJunit } from './junit';
import { type Runner, withOptions } from './runner';

/** Surefire always writes its reports. */
export const maven: Runner = (check) => {
  const { command, folder, only } = check;
  if (!existsSync(join(folder, 'pom.xml')) && !/\bmvn[wd]?\b/.test(command)) return undefined;
  const classes = [
    ...new Set(only?.tests.map(({ suite }) => /(\w+)(?:\$[\w$]+)?$/.exec(suite[0] ?? '')?.[1])),
  ];
  const canNarrow = classes.length > 0 && classes.length < 200 && classes.every(Boolean);
  const narrowed = `-Dtest=${classes.join('*,')}* -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`;
  return {
    ...freshJunit(check, '**/target/{surefire,failsafe}-reports/TEST-*.xml'),
    env: canNarrow ? withOptions(check.env, 'MAVEN_OPTS', narrowed) : undefined,
  };
};
