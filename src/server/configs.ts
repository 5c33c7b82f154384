import { RalphError } from '../base/errors';
import { readConfig } from '../workspace/config';
import type { Config } from '../workspace/configSchema';
import type { Project } from '../workspace/project';

type RuleConfig = Pick<Config, 'rules'>;

/** Each project's severities, read once. A broken config must not take the diagnostics down with it. */
export class Configs {
  private readonly byFolder = new Map<string, RuleConfig>();

  constructor(private readonly warn: (message: string) => void) {}

  of(project: Project): RuleConfig {
    const config = this.byFolder.get(project.ralphDir) ?? this.read(project);
    this.byFolder.set(project.ralphDir, config);
    return config;
  }

  clear(): void {
    this.byFolder.clear();
  }

  private read(project: Project): RuleConfig {
    try {
      return readConfig(project);
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      this.warn(`Using the default severities. ${error.message}`);
      return { rules: {} };
    }
  }
}
