/** Every command and flag. A command's code loads only when it is called, which keeps `status` quick. */
import { Command, Option } from 'commander';
import { version } from '../../package.json';
import { collect, withAgentFlags, withCheckFlag, withPrdFlag, withRunFlags } from './flags';

type Handler = (...args: never[]) => number | Promise<number>;

/** Commander calls an action with the arguments, then the flags. The handler gives the exit code. */
function handledBy(load: () => Promise<Handler>): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load())(...(args as never[]));
  };
}

export function createProgram(): Command {
  const program = new Command('ralph')
    .description(
      'Runs a coding agent on each story of a PRD, checks the work itself, and commits what passes.',
    )
    .version(version)
    .exitOverride()
    .showHelpAfterError('"ralph help" lists the commands, and "ralph help <command>" their flags.');
  const command = (usage: string, summary: string, load: () => Promise<Handler>): Command =>
    program.command(usage).description(summary).action(handledBy(load));

  program.commandsGroup('PRDs:');
  command(
    'init',
    'write .ralph/ with a config and a PRD template',
    async () => (await import('./commands/init')).init,
  );
  withPrdFlag(
    command('check [prds...]', "show a PRD's problems", async () => (await import('./commands/check')).check),
  )
    .option('--fix', 'apply each fix that cannot change the meaning')
    .option('--json', 'print JSON');
  withPrdFlag(
    command('status [prd]', "show a PRD's stories", async () => (await import('./commands/status')).status),
  ).option('--json', 'print JSON');
  command('list', 'show every PRD', async () => (await import('./commands/status')).list).option(
    '--json',
    'print JSON',
  );

  program.commandsGroup('Writing:');
  const author = (): Promise<typeof import('./commands/author')> => import('./commands/author');
  withAgentFlags(
    command(
      'plan [words...]',
      'have an agent write stories, from a prose PRD or a sentence',
      async () => (await author()).plan,
    ),
  ).usage('[options] [prd] [sentence]');
  withAgentFlags(
    command(
      'spec <idea...>',
      'have an agent ask questions, then write a spec',
      async () => (await author()).spec,
    ),
  ).option('--story <id>', 'link the spec from this story');
  withAgentFlags(command('split <id>', 'have an agent split a story', async () => (await author()).split));
  withPrdFlag(command('add <title>', 'add a story', async () => (await author()).add)).option(
    '--criterion <text>',
    'an acceptance criterion; give it once for each',
    collect,
  );
  withAgentFlags(
    command(
      'convert [prds...]',
      'write a Markdown PRD as prd.json',
      async () => (await import('./commands/convert')).convert,
    ),
  ).option('--all', 'every Markdown PRD');
  withAgentFlags(
    command(
      'reconcile [prd]',
      'update the design document with what was built',
      async () => (await author()).reconcile,
    ),
  );
  withAgentFlags(
    command(
      'archive [prd]',
      'move a PRD and its progress file to the archive',
      async () => (await author()).archive,
    ),
  );

  program.commandsGroup('Runs:');
  withRunFlags(
    command(
      'run [prds...]',
      'build stories until none is left',
      async () => (await import('./commands/run')).run,
    ),
  );
  withRunFlags(
    command(
      'build [n...]',
      'run for at most n attempts (default 5)',
      async () => (await import('./commands/run')).build,
    ),
  ).usage('[options] [n] [prd]');

  const steer = (): Promise<typeof import('./commands/steer')> => import('./commands/steer');
  command('pause', 'let the current attempt end, then wait', async () => (await steer()).pause);
  command('resume', 'go on after a pause or a wait', async () => (await steer()).resume);
  command('stop', 'end the agent now; the story keeps its work', async () => (await steer()).stop);

  program.commandsGroup('Stories:');
  const story = (): Promise<typeof import('./commands/story')> => import('./commands/story');
  const note = ['--note <text>', 'what the next attempt should know'] as const;
  withPrdFlag(
    command('approve <id>', 'accept a story that needs review', async () => (await story()).approve),
  );
  withPrdFlag(
    command('reject <id>', 'send it back with a note', async () => (await story()).reject),
  ).requiredOption(...note);
  withPrdFlag(
    command('retry <id>', 'make a failed or skipped story pending', async () => (await story()).retry),
  ).option(...note);
  withPrdFlag(command('skip <id>', 'leave a story out', async () => (await story()).skip));
  withPrdFlag(
    command('revert <id>', "take a story's code back, in a new commit", async () => (await story()).revert),
  );
  withPrdFlag(
    command('restore <id>', 'put a kept attempt into your files', async () => (await story()).restore),
  );

  program.commandsGroup('Results:');
  const show = (): Promise<typeof import('./commands/show')> => import('./commands/show');
  withPrdFlag(
    command('log [id]', "show a story's transcripts, or the last run's", async () => (await show()).log),
  );
  withPrdFlag(command('diff <id>', "show a story's changes", async () => (await show()).diff));
  withCheckFlag(
    withAgentFlags(
      command('prompt <id>', 'show the prompt that would be sent', async () => (await show()).prompt),
    ),
  );
  withPrdFlag(command('report [prd]', 'sum up the last run, in Markdown', async () => (await show()).report));
  withCheckFlag(
    withPrdFlag(
      command(
        'merge [prds...]',
        'check and merge the branches that wait',
        async () => (await import('./commands/merge')).merge,
      ),
    ),
  ).option('--all', 'every finished branch');
  withPrdFlag(
    command(
      'pr [prd]',
      'push the branch and open a pull request with the report',
      async () => (await show()).pr,
    ),
  );

  program.commandsGroup('More:').helpCommand('help [command]', "show a command's flags");
  withRunFlags(
    command(
      'doctor [prds...]',
      'say what would keep a run from starting',
      async () => (await import('./commands/doctor')).doctor,
    ),
  );
  command('clean', 'remove old transcripts', async () => (await import('./commands/clean')).clean)
    .option('--all', "also the last run's, and kept attempts")
    .option('-y, --yes', 'delete kept attempts without asking');
  command(
    'lsp',
    'start the language server, for other editors',
    async () => (await import('./commands/lsp')).lsp,
  )
    .option('--stdio', 'speak over stdin and stdout')
    .option('--clientProcessId <pid>', 'end when this process ends');
  // A script may pass --yes to every command, also to those that never ask.
  for (const each of program.commands.filter(({ options }) => !options.some(({ long }) => long === '--yes')))
    each.addOption(new Option('-y, --yes').hideHelp());
  return program;
}
