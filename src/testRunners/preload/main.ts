/** Node loads this into every process of a check. In a test runner it records each result, and changes no output. */
import { isMainThread } from 'node:worker_threads';
import { followJest } from './jest';
import { followMocha } from './mocha';
import { followNodeTest } from './nodeTest';
import { followVitest } from './vitest';

const script = (process.argv[1] ?? '').replace(/\\/g, '/');

if (isMainThread) {
  if (/\/(?:\.bin\/vitest|vitest\/vitest\.mjs)$/.test(script)) followVitest();
  else if (/\/(?:\.bin\/jest|jest(?:-cli)?\/bin\/jest(?:\.js)?)$/.test(script)) followJest();
  else if (/\/(?:\.bin\/_?mocha|mocha\/(?:bin\/_?mocha|lib\/cli\/cli)(?:\.c?js)?)$/.test(script))
    followMocha();
  else followNodeTest();
}
