/** The values of environment variables that look secret. */

const SECRET_NAME =
  /SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEYS?|PAT|PASS|AUTH|DSN|COOKIE)(?:$|_)|_PWD$/i;
const PUBLIC_NAME = /PUBLIC|PUBLISHABLE|_(?:FILE|PATH|DIR|SOCK|URL|URI|HOST|NAME|ID)$/i;
const PASSWORD_IN_URL = /^\w[\w+.-]*:\/\/[^/@:\s]*:([^/@\s]+)@/;
const PATH_OR_ADDRESS = /^(?:[~.]{0,2}\/[\w.-]+\/|[a-z]:\\|\w+:\/\/[^@]*$)/i;
const WORD = /^(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,4})$/;
const SHORTEST = 10;

function isPlain(value: string): boolean {
  const words = value.split(/[\s_.,:/-]+/).filter(Boolean);
  return value.length < SHORTEST || PATH_OR_ADDRESS.test(value) || words.every((word) => WORD.test(word));
}

/** Each value with its variable's name. Of a value with several lines, each line counts. */
export function secretValuesIn(env: NodeJS.ProcessEnv): Map<string, string> {
  const values = Object.entries(env).flatMap(([name, value = '']) => {
    const isSecret = SECRET_NAME.test(name) && !PUBLIC_NAME.test(name);
    const parts = [...(isSecret ? value.split(/\r?\n/) : []), PASSWORD_IN_URL.exec(value)?.[1] ?? ''];
    return parts
      .map((part) => part.trim())
      .filter((part) => !isPlain(part))
      .map((part) => [part, name] as const);
  });
  return new Map(values);
}
