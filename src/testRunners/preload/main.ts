/** Node loads this into every process of a check. In a test runner it records each result, and changes no output. */
import { isMainThread } from 'node:worker_threads';
import { followJest } from './jest';
import { followMocha } from './mocha';
import { followNodeTest } from './nodeTest';
import { followPlaywright } from './playwright';
import { followVitest } from './vitest';

const script = (process.argv[1] ?? '').replace(/\\/g, '/');

if (isMainThread) {
  if (/\/(?:\.bin\/vitest|vitest\/vitest\.mjs)$/.test(script)) followVitest();
  else if (/\/(?:\.bin\/playwright|(?:@playwright\/test|playwright)\/cli\.js)$/.test(script))
    followPlaywright();
  else if (/\/(?:\.bin\/_?mocha|mocha\/(?:bin\/_?mocha|lib\/cli\/cli)(?:\.c?js)?)$/.test(script))
    followMocha();
  else {
    followJest();
    followNodeTest();
  }
}
