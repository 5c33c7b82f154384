import { generateKeyPairSync } from 'node:crypto';
import { secretValuesNamedIn } from '../../src/secrets/environment';
import { expect, test } from 'vitest';
import { secretValuesIn } from '../../src/secrets/environment';
import { MaskedStream, maskSecrets } from '../../src/secrets/secrets';

// Put together here, so that no scanner takes this file for a leak.
const TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');

test.each([
  ['STRIPE_SECRET', 'Zq81xw7Lk20pV', ['Zq81xw7Lk20pV']],
  ['DATABASE_URL', 'postgres://shop:Zq81xw7Lk20pV@db/shop', ['Zq81xw7Lk20pV']],
  ['API_KEY', 'Zq81x', []],
  ['DB_PASSWORD', 'development', []],
  ['API_KEY', 'dummy-key-for-tests', []],
  ['TOKEN_FILE', 'Zq81xw7Lk20pV', []],
  ['SSH_KEY', '/home/me/.ssh/id_ed25519', []],
  ['KEYBOARD', 'Zq81xw7Lk20pV', []],
])('%s=%s holds the secrets %j', (name, value, secrets) => {
  expect([...secretValuesIn({ [name]: value }).keys()]).toEqual(secrets);
});

test('a token in a well-known format is masked', () => {
  expect(maskSecrets(`Use ${TOKEN} to sign in.`)).toBe('Use [secret] to sign in.');
});

test.each([1, 7, 100_000])('a stream is masked when it comes in pieces of %i', (size) => {
  const { privateKey } = generateKeyPairSync('ed25519');
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const text = `${pem}Then ${TOKEN}`;
  let masked = '';
  const stream = new MaskedStream((piece) => (masked += piece));
  for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
  stream.flush();
  expect(masked).toBe(`${pem.replace(/^[^-].*/m, '[secret]')}Then [secret]`);
});

test('a token is masked in colour too', () => {
  const token = `ghp_${'a1B2c3'.repeat(6)}`;
  expect(maskSecrets(`\x1b[32m${token}\x1b[0m`)).toBe('\x1b[32m[secret]\x1b[0m');
});

test.each([
  ['API_KEY=Ch3ckK3yW8uY2bN6 npm test', ['Ch3ckK3yW8uY2bN6']],
  ['deploy --api-token "Ch3ckK3yW8uY2bN6"', ['Ch3ckK3yW8uY2bN6']],
  ['curl -H "Authorization: Bearer Ch3ckK3yW8uY2bN6"', ['Ch3ckK3yW8uY2bN6']],
  ['Use the key Ch3ckK3yW8uY2bN6.', ['Ch3ckK3yW8uY2bN6']],
  ['DB=postgres://me:Ch3ckK3yW8uY2bN6@localhost/db npm test', ['Ch3ckK3yW8uY2bN6']],
  ['API_KEY=$MY_KEY_NUMBER_2 npm test', []],
  ['Rename the key userPreferences, and revert commit 4f9a2c81d07b', []],
])('"%s" names the secrets %j', (text, values) => {
  expect([...secretValuesNamedIn(text).keys()]).toEqual(values);
});
