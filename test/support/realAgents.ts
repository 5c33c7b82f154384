import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

export const REAL_AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode', 'copilot'] as const;
export type RealAgentName = (typeof REAL_AGENT_NAMES)[number];

export interface RealAgent {
  /** A folder for PATH that holds this CLI alone. Some CLIs need `node` on PATH too. */
  bin: string;
  /** Includes HOME, but not PATH. */
  env: Record<string, string>;
  /** The model to ask for, where the CLI's default does not suit the mock. */
  model?: string;
}

interface Setup extends Omit<RealAgent, 'bin'> {
  /** Contents by path under HOME. */
  files?: Record<string, string>;
}

const INSTALLED_CLIS = resolve(import.meta.dirname, '../agents/clis/node_modules/.bin');
const DUMMY_KEY = 'dummy-key';

const SETUPS: Record<RealAgentName, (url: string) => Setup> = {
  claude: (url) => ({
    env: {
      ANTHROPIC_API_KEY: DUMMY_KEY,
      ANTHROPIC_BASE_URL: url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  }),
  codex: (url) => ({
    env: { MOCK_MODEL_KEY: DUMMY_KEY },
    files: {
      '.codex/config.toml': [
        'check_for_update_on_startup = false',
        'analytics.enabled = false',
        'model_provider = "mock"',
        `model_providers.mock = { name = "Mock", base_url = "${url}/v1", env_key = "MOCK_MODEL_KEY" }`,
      ].join('\n'),
    },
  }),
  gemini: (url) => ({
    model: 'gemini-2.5-pro',
    env: { GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: url },
    files: {
      '.gemini/settings.json': JSON.stringify({
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: 'gemini-api-key' } },
      }),
    },
  }),
  opencode: (url) => ({
    model: 'anthropic/claude-sonnet-4-5',
    env: { ANTHROPIC_API_KEY: DUMMY_KEY, OPENCODE_DISABLE_MODELS_FETCH: '1', npm_config_offline: 'true' },
    files: {
      '.config/opencode/opencode.json': JSON.stringify({
        autoupdate: false,
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
      }),
    },
  }),
  copilot: (url) => ({
    env: {
      COPILOT_MODEL: 'claude-sonnet-4-5',
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_TYPE: 'anthropic',
    },
  }),
};

function linkCli(name: RealAgentName, home: string): string {
  const installed = join(INSTALLED_CLIS, name);
  if (!existsSync(installed)) throw new Error(`${name} is missing. "npm test" installs it.`);
  const bin = join(home, `bin-${name}`);
  rmSync(bin, { recursive: true, force: true });
  mkdirSync(bin, { recursive: true });
  symlinkSync(installed, join(bin, name));
  return bin;
}

/** Points the project's own copy of an agent CLI at a mock model. */
export function realAgent(name: RealAgentName, mockUrl: string, home: string): RealAgent {
  const { env, files = {}, model } = SETUPS[name](mockUrl);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), content);
  }
  // The mock refuses to proxy, so a CLI's calls to its vendor end on this machine.
  const deadEnd = { HTTPS_PROXY: mockUrl, NO_PROXY: '127.0.0.1,localhost' };
  return { bin: linkCli(name, home), env: { HOME: home, ...deadEnd, ...env }, model };
}
